// What the mouse, a pen or a finger does on the annotating stage.

const SLIP = 3; // screen pixels that a click may wander

/** `current()` gives the sheet, or null while there is none to edit. */
export function listenForGestures(stage, current) {
  const element = stage.element;
  let press = null;

  // Points that are being placed may lie close together, so a click must be right on one to take it.
  const pointAt = (place) => stage.pointAt(place, current()?.unplaced === null ? undefined : 6);

  element.onpointerdown = (event) => {
    const sheet = current();
    if (!sheet || press || event.button === 2) return;
    const from = stage.locate(event);
    const plain = event.button === 0 && !event.shiftKey;
    const index = plain ? pointAt(from) : null;
    const point = sheet.draft.points[index];
    press = { sheet, from, last: from, index, point, plain, whole: event.shiftKey, moved: false };
    element.setPointerCapture(event.pointerId);
    sheet.selected = index;
    sheet.changed();
  };

  element.onpointermove = (event) => {
    const place = stage.locate(event);
    if (!press) return element.classList.toggle("on-point", pointAt(place) !== null);
    const { sheet, from, last, index, point } = press;
    press.moved ||= Math.hypot(place[0] - from[0], place[1] - from[1]) >= (point ? 1 : SLIP);
    if (!press.moved) return;
    const travel = place.map((at, axis) => (at - from[axis]) / stage.scale);
    if (point) sheet.drag(index, [point[0] + travel[0], point[1] + travel[1]]);
    else if (press.whole) sheet.shift(travel);
    else stage.pan([place[0] - last[0], place[1] - last[1]]);
    press.last = place;
  };

  element.onpointerup = element.onpointercancel = (event) => {
    if (!press) return;
    const { sheet, from, point, plain, whole, moved } = press;
    press = null;
    if (moved) return sheet.finish({ refit: whole });
    const place = stage.toPicture(from);
    const inside = place.every((at, axis) => at >= -0.5 && at <= stage.size[axis] - 0.5);
    const clicked = event.type === "pointerup" && plain && !point;
    if (clicked && inside && sheet.unplaced !== null) sheet.place(place);
  };

  element.ondblclick = (event) => {
    const index = pointAt(stage.locate(event));
    if (index !== null && current()?.fit) current().togglePin(index);
  };

  element.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    if (!press) stage.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), stage.locate(event));
  };
}
