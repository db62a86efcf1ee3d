// Sends a chat's forms in place. Typed text goes only once the server has taken it, and outlasts a reload.

const composer = (() => {
  const [form, refusalLine, send, stop, otherModel, where] = [
    "composer", "refusal", "send", "stop", "other-model", "where",
  ].map((id) => document.getElementById(id));
  const { text: box, model } = form.elements;
  const SETTINGS = ["mode", "model", "agent", "auto_apply", "turns_resent", "title"];
  const draftKey = (path) => `draft of ${form.dataset.owner} at ${path}`;
  const ownKey = draftKey(location.pathname.replace(/(\/chat\/\w+).*/, "$1"));
  const underWay = new Set();
  let [saving, isSending] = [Promise.resolve(true), false];

  function refuse(words) {
    refusalLine.textContent = words;
    refusalLine.hidden = !words;
    return !words;
  }

  function keepDraft(key = ownKey, text = box.value) {
    try {
      if (text) sessionStorage.setItem(key, text);
      else sessionStorage.removeItem(key);
    } catch {
      // Storage is full or switched off. The box still has the text.
    }
  }

  async function post(address, fields) {
    const body = new URLSearchParams(fields);
    if (!body.has("csrfmiddlewaretoken")) body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
    const answer = await ask(address, body);
    refuse(answer.refusal);
    return answer;
  }

  // `words` are sent instead of what the box holds.
  async function sendMessage(words) {
    const text = words ?? box.value;
    if (isSending || !text.trim()) return;
    isSending = true;
    const fields = new FormData(form);
    fields.set("text", text);
    if (where) fields.set("base", where.elements.base.value);
    // A message must not go to the model that the person has just tried to leave.
    const answer = (await saving) && (await post(form.action, fields));
    if (answer && !answer.refusal) {
      if (!words && box.value.startsWith(text)) box.value = box.value.slice(text.length);
      keepDraft();
      if (answer.location) {
        keepDraft(ownKey, "");
        keepDraft(draftKey(answer.location), box.value);
        const open = new URLSearchParams([...fields].filter(([name, value]) => value && ["path", "lines"].includes(name)));
        location.assign(`${answer.location}${open.size ? "?" : ""}${open}`);
        return;
      }
      live.follow();
    }
    isSending = false;
    live.poll();
  }

  function showSetting(name, value) {
    const field = form.elements[name];
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value, false, true));
    else field.value = value;
  }

  function save(field) {
    const [name, value] = [field.name, field.type === "checkbox" && !field.checked ? "" : field.value];
    const saved = saving.then(async () => {
      const { refusal } = await post(form.dataset.settings, { [name]: value });
      await live.poll();
      if (refusal) showSetting(name, live.state()[name]);
      return !refusal;
    });
    saving = saved;
    saved.then(() => saving === saved && (saving = Promise.resolve(true)));
  }

  function showState(before) {
    const state = live.state();
    if (state.phase === "closed" && !form.hidden) location.reload();
    for (const name of SETTINGS) if (state[name] !== before[name]) showSetting(name, state[name]);
    const isAtWork = "atWork" in state;
    if (document.activeElement === (isAtWork ? send : stop)) box.focus({ preventScroll: true });
    [send.hidden, stop.hidden] = [isAtWork, !isAtWork];
    for (const control of document.querySelectorAll("[data-at-rest]")) control.disabled = isAtWork;
  }

  async function listModels() {
    const { text } = await ask(model.dataset.choices);
    if (!text) return;
    const { items, chat_default: usual } = JSON.parse(text);
    if (usual) model.options[0].text = `${usual} (default)`;
    for (const item of items) {
      const option = [...model.options].find(({ value }) => value === item.model) ?? model.appendChild(new Option("", item.model));
      Object.assign(option, { value: item.model, text: item.tools === false ? `${item.model} (no tool calling)` : item.model });
    }
  }

  document.addEventListener("submit", async (event) => {
    const { target, submitter } = event;
    const isOurs = target.method === "post" && (target.id === "act" || target.closest("#chat"));
    if (!isOurs || event.defaultPrevented) return;
    event.preventDefault();
    // Many buttons share a form, and one that is under way must not hold up Stop.
    target.ariaBusy = "false";
    if (target === form) return sendMessage();
    const address = submitter?.getAttribute("formaction") ?? target.action;
    if (underWay.has(address)) return;
    underWay.add(address);
    submitter?.closest(".menu")?.removeAttribute("open");
    await post(address, new FormData(target));
    await live.poll();
    underWay.delete(address);
  });
  form.addEventListener("keydown", (event) => {
    // Safari ends a composition before it reports the key, which then has the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    if (!event.target.matches("textarea, input")) return;
    event.preventDefault();
    if (event.target === box) sendMessage();
    else box.focus();
  });
  form.addEventListener("change", ({ target }) => {
    if (target === otherModel) {
      if (!otherModel.value.trim()) return;
      showSetting("model", otherModel.value.trim());
      [target, otherModel.value] = [model, ""];
    }
    if (form.dataset.settings && SETTINGS.includes(target.name)) save(target);
  });
  box.addEventListener("input", () => keepDraft());
  where?.addEventListener("change", ({ target }) => {
    if (target.name === "repo_id") {
      where.elements.base.value = "";
      where.submit();
    } else files.useBranch(target.value.trim());
  });
  where?.addEventListener("submit", (event) => {
    event.preventDefault();
    box.focus();
  });

  document.addEventListener("click", (event) => {
    const { target } = event;
    // By a double click's second half, the next card's Apply may lie under the pointer, or Stop where Send was.
    if (event.detail > 1 && target.closest('button[form="act"], .offer button')) event.preventDefault();
    for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  });
  document.addEventListener("keydown", ({ key, target }) => {
    const menu = key === "Escape" && target.closest(".menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.firstElementChild.focus();
  });
  document.addEventListener("chat:changed", ({ detail }) => showState(detail));
  // Coming back to a page whose message began a chat.
  window.addEventListener("pageshow", () => (isSending = false));

  try {
    box.value ||= sessionStorage.getItem(ownKey) ?? "";
  } catch {
    // Storage is switched off.
  }
  if (stop) showState(live.state());
  if (!form.hidden) listModels();
  if (matchMedia("(pointer: fine)").matches) box.focus({ preventScroll: true });
  return { sendMessage };
})();
