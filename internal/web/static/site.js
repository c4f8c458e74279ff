// A held key must not answer for links that nobody has looked at.
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

const onward = document.querySelector("[data-onward]");
if (onward) location.replace(onward.href);

async function refresh() {
  try {
    if (document.hidden) return;
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    const shown = document.querySelector("[data-live]");
    const fresh = page.querySelector("[data-live]");
    if (fresh && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
  } finally {
    setTimeout(refresh, 3000);
  }
}
if (document.querySelector("[data-live]")) setTimeout(refresh, 3000);
