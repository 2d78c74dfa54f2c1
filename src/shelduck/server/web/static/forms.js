// Forms that speak to the JSON API.
//
// On a form, or on the button that submits it: data-post or data-delete is the address, data-confirm a question to ask
// first, data-done a message for success, and data-next where to go then (by default, this page again).

import { address, on, request, stamp } from "./http.js";

const READERS = {
  lines: (text) => text.split("\n").map((line) => line.trim()).filter(Boolean),
  list: (text) => [text],
  json: JSON.parse,
};

/** `a.b` names a nested field, and data-key one more level. data-as picks a reader. Empty fields are left out. */
function fields(form, button) {
  const json = {};
  for (const field of form.elements) {
    const unused = field.matches("[type=checkbox]:not(:checked), :disabled, button") && field !== button;
    const unseen = field.type === "text" && getComputedStyle(field).display === "none";
    if (!field.name || unused || unseen || !field.value.trim()) continue;
    const path = [...field.name.split("."), ...("key" in field.dataset ? [field.dataset.key] : [])];
    const key = path.pop();
    const holder = path.reduce((outer, name) => (outer[name] ??= Object.create(null)), json);
    const value = READERS[field.dataset.as]?.(field.value) ?? field.value;
    holder[key] = Array.isArray(value) ? [...(holder[key] ?? []), ...value] : value;
  }
  return json;
}

/** What stands in an edit's way, each with a box to tick in order to overrule it. */
function verdict({ concerns, regressions, cases }, confirmed = []) {
  const shown = stamp("verdict");
  const row = (selector, items, fill) => {
    const model = shown.querySelector(selector);
    if (!items.length) return model.closest("fieldset").remove();
    model.replaceWith(...items.map((item) => fill(model.cloneNode(true), item)));
  };
  row("[data-concern]", concerns, (label, concern) => {
    Object.assign(label.querySelector("input"), { value: concern.text, checked: confirmed.includes(concern.text) });
    label.querySelector("span").textContent = concern.message;
    return label;
  });
  row("[data-regression]", regressions, (line, { name, reason }) => Object.assign(line, { textContent: `${name}: ${reason}` }));
  const passed = shown.querySelector("[data-passed]");
  if (cases) passed.textContent = passed.dataset.passed.replace("#", cases);
  if (concerns.length || regressions.length) passed.remove();
  return shown;
}

function report(form, content) {
  const place = form.querySelector("[data-report]") ?? form.appendChild(document.createElement("div"));
  place.dataset.report = "";
  place.role = "alert";
  place.replaceChildren(content);
  place.scrollIntoView({ block: "nearest" });
}

on("submit", "form[data-post], form[data-delete]", async (form, event) => {
  event.preventDefault();
  const options = { ...form.dataset, ...event.submitter?.dataset };
  if (form.ariaBusy || (options.confirm && !confirm(options.confirm))) return;
  const json = fields(form, event.submitter);
  form.ariaBusy = true;
  try {
    const url = options.post ?? options.delete.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(json[name]));
    const response = await request(address(url), options.post ? { method: "POST", json } : { method: "DELETE" });
    const reply = response.status === 204 ? {} : await response.json();
    if (reply.concerns) return report(form, verdict(reply, json.confirm));
    sessionStorage.toast = (options.done ?? "").replace("#", reply.number ?? reply.erased);
    if (options.next) location.assign(options.next);
    else location.reload();
  } catch (error) {
    const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: error.message });
    report(form, error.concerns ? verdict(error, json.confirm) : notice);
  } finally {
    form.ariaBusy = null;
  }
});

on("change", "[data-submit-on-change]", (form) => form.requestSubmit());
