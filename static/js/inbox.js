// The inbox's keys. Each one presses a control that is on screen, so the page works the same without them.

// After a decision, the next Candidate must have been on screen this long before it can be decided.
const SETTLE_MS = 500;

const find = (selector) => document.querySelector(selector);
const rows = () => [...document.querySelectorAll("[data-candidate]")];
const currentRow = () => find("[data-candidate][aria-current]");
let loading = 0;
let place = null;

function markRow(id) {
  for (const row of rows()) row.ariaCurrent = row.dataset.candidate === id ? "true" : null;
  currentRow()?.scrollIntoView({ block: "nearest" });
}

function move(step) {
  const all = rows();
  const row = all[all.indexOf(currentRow()) + step] ?? find(step > 0 ? "[rel=next]" : "[rel=prev]");
  row?.click();
}

function press(control) {
  if (control.matches("input, textarea")) return control.focus();
  if (!control.matches("summary")) return control.click();
  control.parentElement.open = true;
  control.focus();
}

function holdDecisions() {
  const actions = find(".actions");
  if (!actions) return;
  actions.inert = true;
  setTimeout(() => (actions.inert = false), SETTLE_MS);
}

const commands = {
  j: () => move(1),
  k: () => move(-1),
  x: () => currentRow()?.previousElementSibling?.click(),
  "?": () => find("#keys").showModal(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.metaKey || event.ctrlKey || event.altKey || event.isComposing || find("dialog[open]")) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (event.repeat && !"jk".includes(key) && (key.length === 1 || key === "Enter")) return event.preventDefault();
  if (key.length > 1) return;

  const menu = find(".actions .menu[open]");
  const control = [...(menu ?? document).querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key && each.closest(".menu-panel") === (menu?.lastElementChild ?? null),
  );
  if (menu && !control) return menu.querySelector("textarea")?.focus();
  if (control?.matches("[data-decides]") && (loading || control.closest("[inert]"))) return;
  if (control) press(control);
  else if (key in commands) commands[key]();
  else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const row = target.closest("[data-candidate]");
  if (row) markRow(row.dataset.candidate);
  if (target.closest("[data-opens-keys]")) commands["?"]();
  if (target.closest("[data-selects-all]")) for (const box of document.querySelectorAll("[name=shown]")) box.checked = true;
});

document.addEventListener("htmx:beforeSend", ({ detail: { target, xhr, elt } }) => {
  if (!["workspace", "detail"].includes(target.id)) return;
  loading += 1;
  xhr.addEventListener("loadend", () => (loading -= 1));
  place = { queue: find(".queue-scroll").scrollTop, detail: elt.closest("[data-keeps-place]") && find("#detail").scrollTop };
});

// With nothing open there is no reader to disturb, so arrivals open at once.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.target.id === "queue-list" && find(".nothing-open")) {
    event.preventDefault();
    location.reload();
  }
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "workspace") {
    find(".queue-scroll").scrollTop = place.queue;
    find("#detail").scrollTop = place.detail ?? 0;
    holdDecisions();
  }
  if (["workspace", "detail"].includes(target.id)) find("#detail").focus({ preventScroll: true });
  if (target.id === "detail") find(".workspace").classList.add("is-chosen");
  if (["workspace", "queue-list"].includes(target.id)) markRow(find("[data-open]")?.dataset.open);
});

currentRow()?.scrollIntoView({ block: "nearest" });
