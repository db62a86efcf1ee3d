// Comforts only: every page reads and every form works without this file.

function duration(total) {
  const [days, hours] = [Math.floor(total / 86400), Math.floor(total / 3600) % 24];
  const [minutes, seconds] = [Math.floor(total / 60) % 60, total % 60];
  if (days) return `${days}d ${hours}h`;
  if (hours) return `${hours}h ${minutes}m`;
  return minutes ? `${minutes}m ${seconds}s` : `${seconds}s`;
}

// Counted from when the figure arrived, so a wrong clock in the browser does not matter.
const arrivals = new WeakMap();

function tick() {
  for (const element of document.querySelectorAll("[data-elapsed]")) {
    if (!arrivals.has(element)) arrivals.set(element, Date.now());
    const since = Math.floor((Date.now() - arrivals.get(element)) / 1000);
    element.textContent = duration(Number(element.dataset.elapsed) + since);
  }
}

function showLocalTimes() {
  for (const element of document.querySelectorAll('time[data-local="time"], time[data-local="full"]')) {
    const moment = new Date(element.dateTime);
    const local = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString();
    element.textContent = local.slice(element.dataset.local === "time" ? 11 : 0, 19).replace("T", " ");
    element.dataset.local = "";
  }
}

tick();
showLocalTimes();
setInterval(tick, 500);
document.addEventListener("htmx:afterSettle", showLocalTimes);

function showConnection(status) {
  const banner = document.getElementById("offline");
  banner.hidden = !(status === 0 || status === 401 || status >= 500);
  for (const part of banner.querySelectorAll("[data-when]")) {
    part.hidden = part.dataset.when !== (status === 401 ? "logged-out" : "away");
  }
}

document.addEventListener("htmx:afterRequest", (event) => showConnection(event.detail.xhr.status));

// A second click while the first is on its way would start a second run.
document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) {
    event.preventDefault();
    return;
  }
  // Logging in again, in another tab, changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
  if (token && form.elements.csrfmiddlewaretoken) form.elements.csrfmiddlewaretoken.value = token[1];
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = "false"), 30000);
});

window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = "false";
});
