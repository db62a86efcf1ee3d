// The file browser beside a chat. The open file and its selected lines go with each message.

const files = (() => {
  const [layout, panel, holder, trouble, bar, finder, chip, form] = [
    "chat", "files", "place", "files-trouble", "selection", "find-file", "open-file", "composer",
  ].map((id) => document.getElementById(id));
  const isNarrow = matchMedia("(max-width: 960px)");
  const view = () => holder.querySelector(".place-view");
  const source = () => holder.querySelector(".source");
  const numberOf = (node) => Number((node?.closest ? node : node?.parentElement)?.closest(".source > .line")?.dataset.line ?? 0);
  let [anchor, cursor, requests, typing] = [0, 0, 0, 0];
  let openAgain;

  const range = () => (anchor ? [Math.min(anchor, cursor), Math.max(anchor, cursor)] : []);
  const lineAt = (number) => source()?.children[number - view().dataset.firstLine];

  function show(isShown) {
    layout.classList.toggle("with-files", isShown);
    document.getElementById("show-files").ariaExpanded = String(isShown);
    if (isShown && !view() && !requests) open("");
  }

  function attach(path) {
    const [first, last] = path ? range() : [];
    const lines = first ? `${first}-${last}` : "";
    form.elements.path.value = path;
    form.elements.lines.value = lines;
    chip.hidden = !path;
    // The crumb, since the server has marked the hidden characters in it.
    chip.firstElementChild.replaceChildren(...(path ? holder.querySelector(".crumbs strong").cloneNode(true).childNodes : []));
    if (first) chip.firstElementChild.append(first === last ? `:${first}` : `:${lines}`);
    const address = new URL(location);
    for (const [name, value] of Object.entries({ path, lines })) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    if (address.href !== location.href) history.replaceState(null, "", address);
  }

  function select(from, to) {
    [anchor, cursor] = lineAt(from) ? [from, lineAt(to) ? to : Number(source().lastChild.dataset.line)] : [0, 0];
    const [first, last] = range();
    for (const line of holder.querySelectorAll(".selected")) line.classList.remove("selected");
    for (let number = first; number <= last; number++) lineAt(number).classList.add("selected");
    bar.hidden = !source() || form.hidden;
    bar.firstElementChild.textContent = !first ? "Select lines to ask about them."
      : first === last ? `Line ${first} is selected.` : `Lines ${first} to ${last} are selected.`;
    bar.lastElementChild.textContent = first ? "Explain" : "Explain the file";
    attach(view().dataset.kind === "file" ? view().dataset.path : "");
  }

  async function open(path, { lines = "", firstLine = "", find = "", inPlace = false } = {}) {
    clearTimeout(typing);
    openAgain = () => open(path, { lines, firstLine, find, inPlace });
    const [request, address] = [++requests, new URL(panel.dataset.url, location)];
    const [first, last] = lines.split("-").map(Number);
    for (const [name, value] of Object.entries({ path, find, line: firstLine || first || 1 })) address.searchParams.set(name, value);
    if (!view()) holder.firstElementChild.textContent = "Reading the files…";
    panel.ariaBusy = "true";
    const { text, refusal } = await ask(address);
    if (request !== requests) return;
    panel.ariaBusy = "false";
    trouble.hidden = !refusal;
    trouble.textContent = refusal;
    if (refusal) {
      if (!view()) holder.firstElementChild.replaceChildren(rootButton());
      else if (inPlace && path) open("");
      return;
    }
    const [hadFocus, top] = [holder.contains(document.activeElement), holder.querySelector(".pane")?.scrollTop];
    const wasAttached = Boolean(form.elements.path.value);
    holder.innerHTML = text;
    if (!find) finder.value = "";
    // The reader may have selected other lines meanwhile.
    if (inPlace) select(anchor, cursor);
    else select(first, last || first);
    if (inPlace && !wasAttached) attach("");
    if (inPlace) holder.querySelector(".pane").scrollTop = top;
    else if (anchor) source().scrollTop = lineAt(anchor).offsetTop - source().clientHeight / 4;
    if (hadFocus) (source() ?? holder.querySelector(".entries button, button"))?.focus({ preventScroll: true });
  }

  function rootButton() {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Show the files" });
    button.dataset.open = "";
    return button;
  }

  function explain() {
    if (form.hidden) return;
    if (isNarrow.matches) show(false);
    attach(view().dataset.path);
    composer.sendMessage(anchor ? "Explain the selected lines." : "Explain this file.");
  }

  document.addEventListener("click", ({ target }) => {
    const opener = target.closest("[data-open]");
    if (opener) {
      open(opener.dataset.open, opener.dataset);
      show(true);
    } else if (target.closest("[data-toggle-files]")) {
      show(!layout.classList.contains("with-files"));
      // On a phone the field would raise the keyboard.
      const inPanel = isNarrow.matches ? finder.nextElementSibling : finder;
      (layout.classList.contains("with-files") ? inPanel : document.getElementById("show-files")).focus();
    }
  });
  isNarrow.addEventListener("change", () => show(!isNarrow.matches));
  bar.lastElementChild.addEventListener("click", explain);
  chip.lastElementChild.addEventListener("click", () => {
    attach("");
    form.elements.text.focus();
  });

  finder.addEventListener("input", () => {
    // An answer that is on its way would empty the field.
    requests++;
    panel.ariaBusy = "true";
    clearTimeout(typing);
    openAgain = () => open("", { find: finder.value.trim() });
    typing = setTimeout(openAgain, 150);
  });
  finder.addEventListener("keydown", (event) => {
    const first = holder.querySelector(".entries button");
    if (!first || panel.ariaBusy === "true" || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    first.focus();
    if (event.key === "Enter") first.click();
  });

  holder.addEventListener("pointerdown", (event) => {
    const number = numberOf(event.target);
    if (!number || event.button || event.pointerType === "touch") return;
    if (event.shiftKey) event.preventDefault();
    select(event.shiftKey && anchor ? anchor : number, number);
    source().focus({ preventScroll: true });
    const drag = ({ target }) => ![0, cursor].includes(numberOf(target)) && select(anchor, numberOf(target));
    holder.addEventListener("pointermove", drag);
    document.addEventListener("pointerup", () => holder.removeEventListener("pointermove", drag), { once: true });
  });
  // A finger drags to scroll, so it taps the first line and then the last.
  holder.addEventListener("pointerup", (event) => {
    const number = numberOf(event.target);
    if (number && event.pointerType === "touch") select(anchor && anchor === cursor ? anchor : number, number);
  });
  holder.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target !== source()) {
      const row = event.target.closest(".entries li");
      const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
      if (next) event.preventDefault();
      next?.querySelector("button")?.focus();
      return;
    }
    const [top, end] = [source().firstChild, source().lastChild].map((line) => Number(line.dataset.line));
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: end, Home: -end }[event.key];
    if (step) {
      const number = Math.min(Math.max((cursor || top - 1) + step, top), end);
      select(event.shiftKey && anchor ? anchor : number, number);
      lineAt(number).scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") explain();
    else if (event.key === "Escape") select(0, 0);
    else return;
    event.preventDefault();
  });

  const asked = new URLSearchParams(location.search);
  if (asked.get("path")) open(asked.get("path"), { lines: asked.get("lines") ?? "" });
  show(!isNarrow.matches || (asked.has("path") && !layout.dataset.live));

  // After an edit, so that what is shown is what the agent sees.
  document.addEventListener("chat:changed", ({ detail: before }) => {
    if (!before.tree || before.tree === live.state().tree) return;
    if (panel.ariaBusy === "true") return openAgain();
    if (!view()) return;
    const { path, firstLine } = view().dataset;
    open(path, { firstLine, find: finder.value.trim(), inPlace: true });
  });

  return {
    useBranch(branch) {
      panel.dataset.url = `${panel.dataset.url.split("?")[0]}?${new URLSearchParams({ branch })}`;
      open("");
    },
  };
})();
