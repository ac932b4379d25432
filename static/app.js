// Behaviour that the CSP keeps out of the markup: shortcuts, the theme, refreshes and lost connections.
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const html = document.documentElement;
if (localStorage.theme) html.dataset.theme = localStorage.theme;

function switchTheme() {
  const dark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = html.dataset.theme = dark ? "light" : "dark";
}

function showKeys() {
  const keys = new Map(one("[data-item]") ? [["j", "Next item"], ["k", "Previous item"], ["Enter", "Open the item"]] : []);
  for (const control of all("[data-key]")) {
    keys.set(control.dataset.key, control.getAttribute("aria-label") || control.textContent.trim());
  }
  const body = one("#keys tbody");
  body.replaceChildren();
  for (const [key, label] of keys) {
    const row = body.insertRow();
    row.insertCell().append(Object.assign(document.createElement("kbd"), { textContent: key }));
    row.insertCell().textContent = label;
  }
  one("#keys").showModal();
}

// j and k move through [data-item]. Any other key presses its [data-key], in the current item first.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input:not([type=checkbox], [type=radio]), textarea, select");
  if (typing && event.key === "Escape") typing.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]")) return;
  const item = event.target.closest("[data-item]");
  if (event.key === "j" || event.key === "k") {
    const items = all("[data-item]");
    const next = items[Math.max(0, items.indexOf(item) + (event.key === "j" ? 1 : -1))];
    if (next) (one("a[href]", next) || next).focus();
    return;
  }
  const controls = all("[data-key]").filter((each) => each.dataset.key === event.key);
  const control = controls.find((each) => item?.contains(each)) || controls.find((each) => !each.closest("[data-item]"));
  if (!control || event.repeat) return;
  event.preventDefault();
  control.matches("textarea, input:not([type=checkbox], [type=radio])") ? control.focus() : control.click();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  if (target.closest("[data-show-keys]")) showKeys();
  target.closest("[data-dismiss]")?.closest(".alert").remove();
});

document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());

// When a job ends the page redraws itself.
document.addEventListener("job-finished", () => {
  htmx.ajax("GET", location.href, { target: "#page", source: "#page" });
});

const here = () => location.pathname + location.search;
const fields = () => all("main :is(textarea, input:not([type=hidden]))");
const fieldKey = (field) => [field.form?.getAttribute("action"), field.name, field.defaultValue].join("\n");
const itemLinks = () => all("[data-item]").map((item) => one("a[href]", item) || item);

// A redraw keeps the notices, and what the person has typed, ticked or opened. The caret stays where it is:
// without it, the rest of what they type would be taken for shortcuts.
function keepInput() {
  const old = new Map(fields().map((field) => [fieldKey(field), field]));
  const opened = new Set(all("details[open] > summary").map((summary) => summary.textContent));
  const [focused, alerts] = [document.activeElement, all("#alerts > *")];
  return () => {
    one("#alerts").append(...alerts);
    htmx.process(one("#alerts"));
    for (const summary of all("summary")) summary.parentElement.open ||= opened.has(summary.textContent);
    for (const field of fields()) {
      const was = old.get(fieldKey(field));
      if (was) Object.assign(field, { value: was.value, checked: was.checked });
      if (was !== focused) continue;
      field.focus({ preventScroll: true });
      if (was.selectionStart != null) field.setSelectionRange(was.selectionStart, was.selectionEnd);
    }
  };
}

// On the same page, the focus stays on its item or on the one that took its place. A new page starts at the top.
function keepPlace() {
  const [page, links] = [here(), itemLinks()];
  const place = all("[data-item]").indexOf(document.activeElement.closest("[data-item]"));
  return (redrawn) => {
    if (page !== here()) scrollTo(0, 0);
    if (document.activeElement !== document.body) return;
    const now = page === here() && place >= 0 ? itemLinks() : [];
    const same = now.find((link) => link.href === links[place].href);
    const next = redrawn ? same : now[Math.min(place, now.length - 1)];
    (next || one("main"))?.focus({ preventScroll: true });
  };
}

// Back and Forward load the page afresh, which forgets how far it was scrolled.
history.scrollRestoration = "manual";
if (performance.getEntriesByType("navigation")[0].type !== "navigate") scrollTo(0, sessionStorage[here()] || 0);
addEventListener("scroll", () => (sessionStorage[here()] = scrollY));

let afterSwap;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "page") return;
  const redrawn = detail.requestConfig.elt.id === "page";
  if (redrawn && detail.pathInfo.requestPath !== location.href) detail.shouldSwap = false; // they have moved on
  const steps = redrawn ? [keepInput(), keepPlace()] : [keepPlace()];
  afterSwap = () => steps.forEach((step) => step(redrawn));
});
document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "page" && afterSwap());

document.addEventListener("htmx:sendError", () => {
  const textContent = "Thrice is not running. Start it again with `thrice`, then retry.";
  one("#alerts").replaceChildren(Object.assign(document.createElement("div"), { className: "alert bad", textContent }));
});
