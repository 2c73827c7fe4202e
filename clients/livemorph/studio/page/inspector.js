// Everything around the stage that describes the open frame.

import { $, counted, percent, say, toneOf } from "./dom.js";

export const pointName = (sheet, index) => sheet.frame.names[index] ?? String(index);

export function describeSheet(sheet) {
  const { frame, draft, fit, selected } = sheet;
  say($("frame-name"), frame.name);
  if (sheet.edited) say($("frame-state"), "Draft", "edited");
  else say($("frame-state"), frame.saved_in ? `Saved in ${frame.saved_in}` : "", "good");
  say($("confidence"), fit ? percent(fit.confidence) : "–");
  $("confidence-bar").value = fit?.confidence ?? 0;
  $("confidence-bar").dataset.tone = fit ? toneOf(fit.confidence) : "";

  const kinds = draft.points.map((_, index) => sheet.kindOf(index));
  for (const kind of ["placed", "doubtful", "pinned", "missing"]) {
    say($(`count-${kind}`), kinds.filter((other) => other === kind).length);
  }
  const point = draft.points[selected];
  const place = point ? ` at ${point.map((at) => at.toFixed(1)).join(", ")}` : "";
  say($("point-name"), selected === null ? "None" : `Point ${pointName(sheet, selected)}${place}`);
  say($("pin").firstChild, kinds[selected] === "pinned" ? "Unpin" : "Pin");
  say($("miss").firstChild, kinds[selected] === "missing" ? "Restore" : "Mark as missing");
  $("pin").disabled = selected === null || !fit || kinds[selected] === "missing";
  $("miss").disabled = selected === null;
  $("undo").disabled = !sheet.canUndo;
  $("redo").disabled = !sheet.canRedo;
  $("accept").disabled = !sheet.complete;
  $("revert").hidden = !(sheet.edited && frame.saved_in);
  say($("hint"), ...hint(sheet));
}

function hint(sheet) {
  const { frame, draft, fit, unplaced } = sheet;
  if (unplaced !== null && frame.landmarks) {
    return [`Click point ${pointName(sheet, unplaced)}. Every frame has ${frame.landmarks}.`, "edited"];
  }
  if (frame.origin === "saved" && !sheet.edited) {
    return ["This frame is annotated. Drag a point to correct it, or start over to see the model’s fit."];
  }
  if (!fit && !frame.landmarks) {
    const count = draft.points.length;
    if (!count) return ["There is no model yet. Click the object’s points, in order along its outlines.", "edited"];
    return [`${counted(count, "point")} so far. ${count < 3 ? "A model needs at least 3." : "Accept when all are there."}`, "edited"];
  }
  if (!fit) return ["Drag any point that is wrong, then accept."];
  if (fit.lost && !draft.pinned.length) {
    return ["The model may have missed the object. Drag two points far apart onto it, or Shift-drag the whole shape.", "doubt"];
  }
  return ["Drag the worst point to its place, and the rest follow. Accept when all look right."];
}
