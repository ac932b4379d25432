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
  if (!control) return;
  event.preventDefault();
  control.matches("textarea, input:not([type=checkbox], [type=radio])") ? control.focus() : control.click();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  if (target.closest("[data-show-keys]")) showKeys();
  target.closest("[data-dismiss]")?.closest(".alert").remove();
});

document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());

// When a job ends the page redraws itself, keeping what the person has typed, ticked or opened meanwhile.
document.addEventListener("job-finished", async () => {
  const fields = () => all("main :is(textarea, input:not([type=hidden]))");
  const key = (field) => [field.form?.getAttribute("action"), field.name, field.defaultValue].join("\n");
  const edited = (field) => field.checked !== field.defaultChecked || field.value !== field.defaultValue;
  const kept = new Map(fields().filter(edited).map((field) => [key(field), field]));
  const opened = new Set(all("details[open] > summary").map((summary) => summary.textContent));
  await htmx.ajax("GET", location.href, { target: "#page", source: "#page" });
  for (const summary of all("summary")) summary.parentElement.open ||= opened.has(summary.textContent);
  for (const field of fields()) {
    const old = kept.get(key(field));
    if (old) Object.assign(field, { value: old.value, checked: old.checked });
  }
});

let shown = location.pathname + location.search;
document.addEventListener("htmx:pushedIntoHistory", () => {
  if (shown !== (shown = location.pathname + location.search)) scrollTo(0, 0);
});

document.addEventListener("htmx:sendError", () => {
  const textContent = "Thrice is not running. Start it again with `thrice`, then retry.";
  one("#alerts").replaceChildren(Object.assign(document.createElement("div"), { className: "alert bad", textContent }));
});
