// Keeps what is typed into a form[data-draft] in this browser until the server says that it was saved.

const storageKey = (name) => `draft:${document.body.dataset.user}:${name}`;

function save(form) {
  const entries = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
  localStorage.setItem(storageKey(form.dataset.draft), JSON.stringify(entries));
}

function restore(form) {
  const stored = localStorage.getItem(storageKey(form.dataset.draft));
  if (!stored) return;
  const entries = JSON.parse(stored);
  const valuesOf = (field) => entries.filter(([name]) => name === field.name).map(([, value]) => value);
  for (const field of form.querySelectorAll("textarea, input:not([data-not-drafted])")) {
    if (field.type === "checkbox") field.checked = valuesOf(field).includes(field.value);
    else field.value = valuesOf(field)[0] ?? field.value;
  }
  form.querySelector("[data-draft-notice]")?.removeAttribute("hidden");
  form.dispatchEvent(new CustomEvent("draft:restored", { bubbles: true, detail: entries }));
}

function sync(root) {
  for (const saved of document.querySelectorAll("[data-saved-draft]")) {
    localStorage.removeItem(storageKey(saved.dataset.savedDraft));
    saved.removeAttribute("data-saved-draft");
  }
  for (const form of root.querySelectorAll("form[data-draft]")) {
    // A form that came back with errors already holds the newest text.
    if ("bound" in form.dataset) save(form);
    else restore(form);
  }
}

document.addEventListener("input", ({ target }) => target.form?.dataset.draft && save(target.form));
document.addEventListener("click", ({ target }) => {
  const discard = target.closest("[data-discards-draft]");
  if (discard) localStorage.removeItem(storageKey(discard.closest("form").dataset.draft));
});
document.addEventListener("htmx:load", ({ target }) => sync(target));
