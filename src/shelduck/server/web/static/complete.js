// A combobox that finishes what is being typed, from the role's vocabulary.

import { address, request } from "./http.js";

/** Returns a function that closes the list. */
export function completing(input, list) {
  let timer, asking;

  function show(texts) {
    const option = (text, at) => Object.assign(document.createElement("li"), { id: `option-${at}`, role: "option", textContent: text });
    list.replaceChildren(...texts.map(option));
    list.hidden = !texts.length;
    input.ariaExpanded = !list.hidden;
    input.removeAttribute("aria-activedescendant");
  }

  function close() {
    clearTimeout(timer);
    asking?.abort();
    show([]);
  }

  function choose(option) {
    input.value = option.textContent;
    close();
  }

  async function look() {
    asking?.abort();
    asking = new AbortController();
    const response = await request(address("/parts/completions", { text: input.value }), { signal: asking.signal });
    show(await response.json());
  }

  input.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (!input.value.trim() || input.value.length > 400 || event.isComposing) close();
    else timer = setTimeout(() => look().catch(() => show([])), 120);
  });
  input.addEventListener("compositionend", () => input.dispatchEvent(new Event("input")));
  input.addEventListener("blur", close);

  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const options = [...list.children];
    const at = options.findIndex((option) => option.ariaSelected === "true");
    const to = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1 }[event.key];
    if (to !== undefined) {
      const next = options.at(to % options.length);
      options.forEach((option) => (option.ariaSelected = option === next));
      input.setAttribute("aria-activedescendant", next.id);
    } else if (event.key === "Escape") close();
    else if (at >= 0 && ["Enter", "Tab"].includes(event.key)) choose(options[at]);
    else return;
    event.preventDefault();
  });

  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (event.target.role === "option") choose(event.target);
  });
  return close;
}
