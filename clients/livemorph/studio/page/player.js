// The source, played with the newest model tracking it.

import { call, coalesced, loadImage, sleep } from "./api.js";
import { $, percent, say, toneOf } from "./dom.js";
import { Stage } from "./stage.js";

const STILLS_PER_SECOND = 1.5;
const LONGEST_STEP = 6; // frames that may be dropped to keep time

const stage = new Stage($("screen"));
let status = null;
let shown = null; // the version that tracked the frame on show
let playing = false;
let started = false;

export function update(latest) {
  status = latest;
  $("player").hidden = !status.source;
  $("no-player").hidden = Boolean(status.source);
  if (!status.source) return;
  $("position").max = status.source.count - 1;
  if (!started && status.source.fps && !matchMedia("(prefers-reduced-motion)").matches) toggle();
  started = true;
  if (playing) play();
  else if (shown !== status.version) show();
}

export function toggle() {
  playing = !playing && Boolean(status?.source);
  $("play").querySelector("use").setAttribute("href", `icons.svg#${playing ? "pause" : "play"}`);
  play();
}

const play = coalesced(async () => {
  let due = performance.now();
  while (playing && !$("watch").hidden && !document.hidden) {
    const period = 1000 / (status.source.fps ?? STILLS_PER_SECOND);
    await show();
    await sleep(due + period - performance.now());
    if (!playing) return;
    const step = Math.max(Math.floor((performance.now() - due) / period), 1);
    due = step > LONGEST_STEP ? performance.now() : due + step * period;
    $("position").value = ($("position").valueAsNumber + Math.min(step, LONGEST_STEP)) % status.source.count;
  }
});

const show = coalesced(async () => {
  try {
    const fit = await call("track", { index: $("position").valueAsNumber });
    stage.setPicture(await loadImage(fit.image), fit.size);
    const kindOf = (index) => (fit.doubtful.includes(index) ? "doubtful" : "");
    stage.draw({ points: fit.lost ? [] : fit.points, contours: status.contours, kindOf });
    stage.showAll();
    shown = fit.version;
    say($("position-text"), `${fit.index} / ${status.source.count - 1}`);
    if (!fit.version) say($("tracking"), "Accept a frame under Annotate to start tracking");
    else if (fit.lost) say($("tracking"), "Lost. Annotate a frame like this one", "bad");
    else say($("tracking"), `${percent(fit.confidence)} sure, version ${fit.version}`, toneOf(fit.confidence));
  } catch (error) {
    shown = status.version;
    say($("tracking"), error.message, "bad");
  }
});

$("play").onclick = toggle;
$("position").oninput = show;
