// The model's picture of its object, with a slider for each leading mode.

import { call, coalesced, loadImage } from "./api.js";
import { $, html, percent, reconcile, say } from "./dom.js";
import { Stage } from "./stage.js";

const stage = new Stage($("portrait"));
const sliders = () => [...$("modes").querySelectorAll("input")];
let shown = 0;
let contours = [];

export function update(status) {
  $("looks").hidden = $("to-mean").hidden = !status.version;
  $("no-looks").hidden = status.version > 0;
  contours = status.contours;
  if (status.version && status.version !== shown) render();
}

const render = coalesced(async () => {
  const modes = sliders().map((slider) => slider.valueAsNumber);
  const look = await call("appearance", { modes }).catch(() => null);
  if (!look) return; // the next status says why
  stage.setPicture(look.image && (await loadImage(look.image)), look.size);
  stage.draw({ points: look.points, contours, kindOf: () => (look.image ? "absent" : "") });
  stage.showAll();
  $("portrait").dataset.version = shown = look.version;
  if (!look.shares.length) {
    const note = html("p", { class: "quiet" }, "Modes appear once the model has learnt two frames that differ.");
    return $("modes").replaceChildren(note);
  }
  reconcile($("modes"), [...look.shares.entries()], ([mode]) => mode, createSlider, (label, [, share]) =>
    say(label.children[1], `${percent(share)} of variance`),
  );
});

function createSlider([mode]) {
  const slider = html("input", { type: "range", min: -3, max: 3, step: 0.05, value: 0, oninput: render });
  slider.title = "From −3 to 3 standard deviations";
  return html("label", {}, html("span", {}, `Mode ${mode + 1}`), html("span", { class: "quiet" }), slider);
}

$("to-mean").onclick = () => {
  for (const slider of sliders()) slider.value = 0;
  render();
};
