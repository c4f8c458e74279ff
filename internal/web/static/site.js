// Nobody judges a face in less time, so a key that comes sooner was meant for the page before.
const shortestLook = 300;

let sent = false;
let pictureFailed = false;

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, select, textarea");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});

// A page gives one answer, however many keys are pressed while the next one loads.
addEventListener("submit", (event) => {
  if (event.submitter?.name !== "answer") return;
  if (sent) event.preventDefault();
  sent = true;
});

// Elements' errors do not bubble, but can be captured.
addEventListener("error", (event) => (pictureFailed ||= event.target.matches?.("img, image")), true);

// The answers open only once the pictures have been on screen. A hidden tab gets no animation frames.
addEventListener("load", () => {
  const answers = document.querySelector("[data-answers]");
  if (!answers) return;
  if (pictureFailed) document.querySelector("[data-unloaded]").hidden = false;
  else requestAnimationFrame(() => setTimeout(() => (answers.disabled = false), shortestLook));
});

// Browsers keep pages in memory for Back, even those that may not be stored. The page may be of someone forgotten.
addEventListener("pagehide", (event) => event.persisted && document.body.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("DOMContentLoaded", () => {
  const onward = document.querySelector("[data-onward]");
  if (onward) location.replace(onward.href);
  if (document.querySelector("[data-live]")) setTimeout(refresh, 3000);
});

async function refresh() {
  // Replacing the part would take the focus from someone who is moving through it by keyboard.
  const shown = document.querySelector("[data-live]");
  if (!document.hidden && !shown.contains(document.activeElement)) {
    const answer = await fetch(location.href).catch(() => null);
    const unreachable = document.querySelector("[data-unreachable]");
    if (unreachable) unreachable.hidden = answer !== null && answer.status < 500;
    if (answer !== null && answer.status < 500) {
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("[data-live]");
      if (!fresh) return location.reload();
      if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
    }
  }
  setTimeout(refresh, 3000);
}
