// What every page has: theme, language, menus, local times, search, and parts that load on their own.

import "./forms.js";
import { on, part, toast } from "./http.js";

const root = document.documentElement;
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const remember = (name, value) => (document.cookie = `shelduck-${name}=${value}; path=/; max-age=31536000; samesite=lax`);

export const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemDark.matches);
const themeChanged = () => document.dispatchEvent(new Event("theme"));

systemDark.addEventListener("change", themeChanged);
on("click", "[data-switch-theme]", () => {
  remember("theme", (root.dataset.theme = isDark() ? "light" : "dark"));
  themeChanged();
});

on("click", "[data-language]", (button) => {
  remember("language", button.dataset.language);
  location.reload();
});

on("click", "[data-copy]", async (button) => {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  await navigator.clipboard.writeText(code.textContent);
  toast(document.body.dataset.copied);
});

on("click", "[data-reveal]", (button) => {
  const opening = button.ariaExpanded !== "true";
  for (const one of all("[data-reveal]", button.parentElement)) {
    const open = opening && one === button;
    const panel = document.getElementById(one.getAttribute("aria-controls"));
    one.ariaExpanded = open;
    panel.hidden = !open;
    if (open) panel.scrollIntoView({ block: "nearest" });
  }
});

on("click", "[data-swap]", async (button) => {
  const fresh = (await part(button.dataset.swap)).firstElementChild;
  button.closest("[data-part]").replaceWith(fresh);
  (fresh.querySelector(`[name=${button.name}]:enabled`) ?? fresh.querySelector("[tabindex]")).focus();
});

on("click", "body", (_, event) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(event.target) && !event.target.closest("a");
});
on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

on("input", "[data-filter]", (input) => {
  const words = input.value.toLowerCase().replaceAll("_", " ").split(/\s+/);
  for (const item of all("[data-item]")) {
    const text = item.textContent.toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of all("[data-group]")) group.hidden = all("[data-item]", group).every((item) => item.hidden);
  document.querySelector("[data-unmatched]").hidden = !input.value || all("[data-item]").some((item) => !item.hidden);
});

const clock = new Intl.DateTimeFormat(root.lang, { dateStyle: "medium", timeStyle: "short" });
for (const time of all("time")) {
  time.title = time.dateTime;
  time.textContent = clock.format(new Date(time.dateTime));
}

const wide = matchMedia("(min-width: 801px)");
wide.onchange = () => all("[data-open-when-wide]").forEach((details) => (details.open = wide.matches));
wide.onchange();
for (const here of all(".side > [aria-current]")) here.parentElement.scrollLeft = here.offsetLeft - 100;

all("[data-load]").forEach(async (place) => {
  try {
    place.replaceChildren(await part(place.dataset.load));
  } catch (error) {
    place.className = "notice bad";
    place.textContent = error.message;
  }
});

if (sessionStorage.toast) toast(sessionStorage.toast);
sessionStorage.removeItem("toast");
