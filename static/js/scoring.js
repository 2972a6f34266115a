// Scoring's keys. Each one presses a control that is on screen, so the page works the same without them.

// A proposal must have been on screen this long before it can be scored.
const SETTLE_MS = 500;

const rubric = document.querySelector(".rubric");
let settling;

function hold() {
  clearTimeout(settling);
  if (rubric) rubric.inert = true;
}

function settle() {
  hold();
  if (rubric && !document.hidden) settling = setTimeout(() => (rubric.inert = false), SETTLE_MS);
}

document.addEventListener("keydown", (event) => {
  if (event.metaKey || event.ctrlKey || event.altKey) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
  if (!event.repeat && !control.closest("[inert]")) control.click();
});

rubric?.addEventListener("submit", hold);
document.addEventListener("visibilitychange", settle);
addEventListener("pageshow", settle);
settle();
