// Keeps a chat's page up to date. It changes only the nodes that differ, so focus, folds and typed text stay.

const BUSY_POLL_MS = 150;
const IDLE_POLL_MS = 3000;
const AT_THE_END = 32;

// Never throws. `refusal` says in words why it did not work.
async function ask(address, body) {
  const headers = { "HX-Request": "true", "X-In-Place": "true" };
  // Logging in again, in another tab, changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
  if (token) body?.set("csrfmiddlewaretoken", token[1]);
  try {
    const response = await fetch(address, { method: body ? "POST" : "GET", body, headers, signal: AbortSignal.timeout(70000) });
    const text = await response.text();
    if (response.ok) return { status: response.status, text, location: response.headers.get("Location"), refusal: "" };
    const isPlain = response.headers.get("Content-Type")?.startsWith("text/plain");
    const words = isPlain ? text : new DOMParser().parseFromString(text, "text/html").querySelector("main h1 + p")?.textContent;
    const refusal = response.status === 401 ? "Your session has ended. Log in in a new tab, then try again." : words;
    return { status: response.status, refusal: refusal || `The server answered ${response.status}. Try again.` };
  } catch {
    return { status: 0, refusal: "ForgeAI is not answering. Try again." };
  }
}

const live = (() => {
  const [layout, scroller, jump, entries] = ["chat", "scroller", "jump", "entries"].map((id) => document.getElementById(id));
  const state = () => document.getElementById("state")?.dataset ?? {};
  const below = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  let [isFollowing, lastTop, timer, polling] = [true, 0, 0, Promise.resolve()];

  function parsed(html) {
    return Object.assign(document.createElement("template"), { innerHTML: html }).content;
  }

  function morph(old, fresh) {
    // A clock counts from when its element arrived.
    if (old.nodeName !== fresh.nodeName || old.className !== fresh.className || fresh.dataset?.elapsed) {
      const hadFocus = old.contains(document.activeElement);
      if (!(old.id && old.id === fresh.id) && !old.classList?.contains("phase")) return old.replaceWith(fresh);
      if (hadFocus && old.tabIndex === -1) old.focus({ preventScroll: true });
    }
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
      return;
    }
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      // A fold stays as the reader left it, but for a card's, which follows its state.
      if (name === "open" && !old.closest(".offer")) continue;
      if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    }
    const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
    freshes.forEach((child, at) => (olds[at] ? morph(olds[at], child) : old.append(child)));
    olds.slice(freshes.length).forEach((child) => child.remove());
  }

  function follow() {
    isFollowing = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
    jump.hidden = true;
  }

  // Only the reader scrolls up. Growing content and a growing text box do not end the following.
  function noteScroll() {
    if (below() < AT_THE_END) isFollowing = true;
    else if (scroller.scrollTop < lastTop) isFollowing = false;
    lastTop = scroller.scrollTop;
    jump.hidden = isFollowing;
  }

  function show(html) {
    const before = { ...state() };
    const [list, ...parts] = parsed(html).children;
    noteScroll();
    for (const part of [...list.children, ...parts]) {
      const old = document.getElementById(part.id);
      if (old) morph(old, part);
      else if (part.matches("li")) entries.append(part);
    }
    document.title = `${state().title || "Untitled"} · Chat · ForgeAI`;
    document.dispatchEvent(new CustomEvent("chat:changed", { detail: before }));
    if (isFollowing) follow();
  }

  async function pollOnce() {
    clearTimeout(timer);
    let status = 204;
    if (!document.hidden) {
      const answer = await ask(`${layout.dataset.live}?after=${state().after}&mark=${state().mark}`);
      showConnection((status = answer.status));
      if (status === 200) show(answer.text);
    }
    const isHurried = "busy" in state() && [200, 204].includes(status) && !document.hidden;
    timer = setTimeout(poll, isHurried ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  function poll() {
    if (layout.dataset.live) polling = polling.then(pollOnce, pollOnce);
    return polling;
  }

  async function showEarlier(button) {
    button.disabled = true;
    const { text } = await ask(button.dataset.earlier);
    button.disabled = false;
    if (!text) return;
    const distance = scroller.scrollHeight - scroller.scrollTop;
    button.parentElement.replaceWith(parsed(text));
    scroller.scrollTop = scroller.scrollHeight - distance;
    scroller.focus({ preventScroll: true });
    document.dispatchEvent(new CustomEvent("chat:changed", { detail: state() }));
  }

  async function copy(button) {
    const code = button.closest(".snippet").querySelector("pre");
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is not served over TLS has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  scroller.addEventListener("scroll", noteScroll);
  scroller.addEventListener("click", ({ target }) => {
    if (target.dataset.earlier) showEarlier(target);
    else if ("copy" in target.dataset) copy(target);
  });
  jump.addEventListener("click", () => {
    follow();
    scroller.focus({ preventScroll: true });
  });
  new ResizeObserver(() => isFollowing && entries && follow()).observe(scroller);
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  poll();
  return { state, poll, follow };
})();
