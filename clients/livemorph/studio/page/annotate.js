// The Annotate view: moving between frames, and what its buttons and keys do.

import { call, loadImage } from "./api.js";
import { $, ask, say, toast } from "./dom.js";
import { FrameList } from "./frames.js";
import { listenForGestures } from "./gestures.js";
import { describeSheet, pointName } from "./inspector.js";
import { Sheet } from "./sheet.js";
import { Stage } from "./stage.js";

const stage = new Stage($("stage"));
const list = new FrameList((index) => task(() => open(index)));
let sheet = null;
let index = null;
let source = null;
let version = 0; // of the newest model
let openedAt = 0; // the version when the frame was opened
let labelled = false;
let tasks = Promise.resolve();
let busy = 0;

const editable = () => (busy ? null : sheet);
listenForGestures(stage, editable);
addEventListener("beforeunload", (event) => sheet?.unkept && event.preventDefault());

export function update(status) {
  ({ source, version } = status);
  list.show(source);
  $("frame-number").max = source.count - 1;
  $("offer").hidden = !source.annotated || version > 0 || source.unsent > 0 || status.live?.frames_pending > 0;
  if (index === null && !busy) task(resume);
  else if (wantsNewFit()) task(() => open(index, { keepView: Boolean(sheet.fit) }));
}

/** A frame that has no fit gets one as soon as there is a model. Others hold still. */
function wantsNewFit() {
  return editable()?.untouched && version !== openedAt && Boolean(sheet.fit) !== version > 0;
}

/** Anything that changes frame runs alone, after the edits before it have been kept. */
function task(work) {
  $("annotate").ariaBusy = ++busy > 0;
  tasks = tasks
    .then(() => (sheet?.finish(), sheet?.settled()))
    .then(work)
    .catch((error) => toast(error.message))
    .finally(() => ($("annotate").ariaBusy = --busy > 0));
}

async function resume() {
  const last = sessionStorage.getItem(`frame${location.pathname}`) ?? source.edited[0];
  await open(Number(last ?? (await call("next", { order: list.order })) ?? 0));
}

async function open(wanted, { keepView = false } = {}) {
  $("frame-number").value = index = Math.min(Math.max(wanted, 0), source.count - 1);
  sessionStorage.setItem(`frame${location.pathname}`, index);
  list.select(index);
  openedAt = version;
  try {
    const [frame, image] = await Promise.allSettled([call("open", { index }), loadImage(`frames/${index}`)]);
    if (frame.reason ?? image.reason) throw frame.reason ?? image.reason;
    sheet = new Sheet(frame.value, draw);
    stage.setPicture(image.value, frame.value.size);
  } catch (error) {
    return showFailure(error);
  }
  stage.element.classList.remove("bare");
  draw();
  if (keepView) return;
  if (sheet.unplaced !== null || (sheet.fit?.lost && !sheet.draft.pinned.length)) stage.showAll();
  else stage.showPoints();
}

function showFailure(error) {
  sheet = null;
  stage.setPicture(null, [1, 1]);
  stage.draw({ points: [] });
  say($("frame-name"), "This frame cannot be shown");
  say($("frame-state"), "");
  say($("hint"), error.message, "bad");
  $("accept").disabled = true;
}

function draw() {
  const { draft, frame, selected } = sheet;
  const named = labelled || !sheet.fit ? [...draft.points.keys()] : [selected];
  stage.element.classList.toggle("placing", sheet.unplaced !== null);
  stage.draw({
    points: draft.points,
    contours: frame.contours,
    kindOf: (at) => sheet.kindOf(at),
    selected,
    labels: named.map((at) => [at, pointName(sheet, at)]),
  });
  describeSheet(sheet);
}

async function accept() {
  if (!sheet?.complete) return;
  const request = { index, draft: sheet.draft };
  try {
    await call("accept", request);
  } catch (error) {
    if (error.status !== 409) throw error;
    if (!(await ask("This frame is already annotated", error.message, "Save these points"))) return;
    await call("accept", { ...request, replace: true });
  }
  toast(`Saved ${sheet.frame.name}`, "good");
  await advance();
}

async function advance() {
  const next = await call("next", { after: index, order: list.order });
  if (next === null) toast("No other frame is left to annotate.", "good");
  await open(next ?? index);
}

function select(step, wanted = () => true) {
  const count = sheet.draft.points.length;
  const from = sheet.selected ?? (step > 0 ? -1 : 0);
  const round = Array.from({ length: count }, (_, k) => (from + step * (k + 1) + count) % count);
  sheet.selected = round.find(wanted) ?? sheet.selected;
  draw();
}

const editing = (work) => () => editable() && work();
const onPoint = (work) => editing(() => sheet.selected !== null && work(sheet.selected));
const alone = (work) => () => busy || task(work); // a second Enter must not accept a frame unseen

/** By a pixel, or by less when zoomed far in. */
const nudge = (dx, dy) =>
  onPoint((at) => {
    const [point, step] = [sheet.draft.points[at], Math.min(1, 4 / stage.scale)];
    if (point) sheet.drag(at, [point[0] + dx * step, point[1] + dy * step]);
    sheet.finish();
  });

const buttons = {
  previous: () => busy > 3 || task(() => open(index - 1)),
  following: () => busy > 3 || task(() => open(index + 1)),
  undo: editing(() => sheet.undo()),
  redo: editing(() => sheet.redo()),
  "zoom-in": () => stage.zoom(1.4),
  "zoom-out": () => stage.zoom(1 / 1.4),
  "zoom-fit": () => (stage.showsAll ? stage.showPoints() : stage.showAll()),
  pin: onPoint((at) => sheet.fit && sheet.togglePin(at)),
  miss: onPoint((at) => sheet.toggleMissing(at)),
  restart: alone(async () => sheet?.restart(await call("open", { index, afresh: true }))),
  revert: alone(() => call("discard", { index }).then(() => open(index, { keepView: true }))),
  skip: alone(() => call("skip", { index }).then(advance)),
  accept: alone(accept),
  teach: alone(() => call("teach").then(() => ($("offer").hidden = true))),
};
for (const [id, action] of Object.entries(buttons)) $(id).onclick = action;

$("frame-number").onchange = ({ target }) => {
  const wanted = Math.round(target.valueAsNumber);
  target.blur();
  task(() => open(Number.isNaN(wanted) ? index : wanted));
};

export const keys = {
  arrowleft: buttons.previous,
  arrowright: buttons.following,
  "shift+arrowleft": nudge(-1, 0),
  "shift+arrowright": nudge(1, 0),
  "shift+arrowup": nudge(0, -1),
  "shift+arrowdown": nudge(0, 1),
  "ctrl+z": buttons.undo,
  "ctrl+shift+z": buttons.redo,
  "ctrl+y": buttons.redo,
  "+": buttons["zoom-in"],
  "=": buttons["zoom-in"],
  "-": buttons["zoom-out"],
  f: buttons["zoom-fit"],
  p: buttons.pin,
  u: buttons.pin,
  m: buttons.miss,
  delete: buttons.miss,
  r: buttons.restart,
  s: (event) => event.repeat || buttons.skip(),
  enter: (event) => event.repeat || buttons.accept(),
  "[": editing(() => select(-1)),
  "]": editing(() => select(1)),
  d: editing(() => select(1, (at) => sheet.kindOf(at) === "doubtful")),
  escape: editing(() => ((sheet.selected = null), draw())),
  l: editing(() => ((labelled = !labelled), draw())),
  h: () => stage.element.classList.toggle("bare"),
};
