// Requests to the server, and small helpers that the other modules share.

const page = document.body.dataset;

/** An address that stays in the role that is viewed as. */
export function address(path, query = {}) {
  const url = new URL(path, location.origin);
  for (const [name, value] of [...new URLSearchParams(page.view), ...Object.entries(query)]) {
    url.searchParams.set(name, value);
  }
  return url;
}

/** The response, if it is a success. Otherwise throws an Error that has the fields of the server's problem. */
export async function request(url, { method = "GET", json, signal } = {}) {
  const headers = { "X-CSRF-Token": page.csrf, "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, signal, body: JSON.stringify(json) }).catch(() => null);
  if (response?.ok) return response;
  const problem = await response?.json().catch(() => null);
  throw Object.assign(new Error(page.offline), problem);
}

/** HTML that the server rendered, and so escaped. All other text goes in through textContent. */
export async function part(url) {
  const template = document.createElement("template");
  template.innerHTML = await (await request(url)).text();
  return template.content;
}

/** Yields [name, data] for each server-sent event. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read().catch(() => ({ done: true }))).done; ) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const found = block.match(/^event: (\w+)\ndata: (.*)$/s);
      if (found) yield [found[1], JSON.parse(found[2])];
    }
  }
  throw new Error(page.offline);
}

let fading;
export function toast(text) {
  const line = document.getElementById("toast");
  line.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (line.textContent = ""), 6000);
}

/** Handles an event on any element that matches, now or later. An error is shown in a toast. */
export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const element = event.target.closest?.(selector);
    try {
      if (element) await handle(element, event);
    } catch (error) {
      toast(error.message);
    }
  });
}

export const stamp = (id) => document.getElementById(id).content.cloneNode(true);
