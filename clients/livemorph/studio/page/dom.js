// Building the page. Strings only ever become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(element, attributes = {}, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** Makes the list show these items. Rows that stay are kept, so that a click on one is not lost. */
export function reconcile(list, items, keyOf, create, update = () => {}) {
  const old = new Map([...list.children].map((row) => [row.dataset.key, row]));
  const rows = items.map((item) => {
    const key = String(keyOf(item));
    const row = old.get(key) ?? create(item);
    old.delete(key);
    row.dataset.key = key;
    update(row, item);
    return row;
  });
  for (const row of old.values()) row.remove();
  rows.forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at]));
}

export function say(element, text, tone = "") {
  if (element.textContent !== String(text)) element.textContent = text;
  element.dataset.tone = tone;
}

export function toast(text, tone = "bad") {
  const note = html("p", { "data-tone": tone }, sentence(text));
  $("toasts").replaceChildren(...[...$("toasts").children].filter(isProblem).slice(-2), note);
  setTimeout(() => note.remove(), tone === "good" ? 2000 : 9000);
}

const isProblem = (note) => note.dataset.tone !== "good";

/** Resolves to whether the user agreed. */
export function ask(title, text, action) {
  const dialog = $("question");
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("p").textContent = text;
  $("yes").textContent = action;
  $("yes").onclick = () => dialog.close("yes");
  $("no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

export const sentence = (text) => text.replace(/^[a-z]+ /, (w) => w[0].toUpperCase() + w.slice(1));
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const toneOf = (confidence) => (confidence < 0.5 ? "bad" : confidence < 0.7 ? "doubt" : "good");
