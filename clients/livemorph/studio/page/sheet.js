// The work on one frame: its points, pins and history. It knows nothing of the screen.

import { call, coalesced } from "./api.js";
import { toast } from "./dom.js";

const without = (list, index) => list.filter((other) => other !== index);
const including = (list, index) => [...without(list, index), index];

export class Sheet {
  selected = null;
  #undone = [];
  #done = [];
  #before = null; // the state at the start of the edit under way
  #wish = null; // the draft that the model is to be fitted from next
  #edits = Promise.resolve();
  #unkept = 0;

  /** `frame` is the studio's answer to "open". */
  constructor(frame, changed) {
    Object.assign(this, { frame, changed, draft: frame.draft, fit: frame.fit });
    this.edited = frame.origin === "draft";
  }

  get canUndo() { return this.#done.length > 0; }
  get canRedo() { return this.#undone.length > 0; }
  get untouched() { return !this.edited && !this.#before && !this.canUndo && !this.canRedo; }
  get unkept() { return this.#unkept > 0; }

  /** The index that a click on the picture would place, or null. */
  get unplaced() {
    const { points, missing } = this.draft;
    const gap = points.findIndex((point, index) => !point && !missing.includes(index));
    if (gap >= 0) return gap;
    return points.length < (this.frame.landmarks ?? Infinity) ? points.length : null;
  }

  get complete() {
    const { landmarks } = this.frame;
    return landmarks ? this.unplaced === null : this.draft.points.length >= 3;
  }

  kindOf(index) {
    if (this.draft.missing.includes(index)) return "missing";
    if (this.draft.pinned.includes(index)) return "pinned";
    return this.fit?.doubtful.includes(index) ? "doubtful" : "placed";
  }

  /** Resolves once every edit so far is fitted and on disk. */
  settled() {
    return this.#edits;
  }

  /** Part of a drag, which `finish` ends. The point moves at once and the rest follow. */
  drag(index, place) {
    const start = (this.#before ??= this.#state()).draft;
    const pinned = including(start.pinned, index);
    const missing = without(start.missing, index);
    this.draft = { points: this.draft.points.with(index, place), pinned, missing };
    this.#follow({ ...this.draft, points: start.points.with(index, place) });
  }

  /** Part of a drag of the whole shape, which lets go of the pins. */
  shift([dx, dy]) {
    const start = (this.#before ??= this.#state()).draft;
    const points = start.points.map((point) => point && [point[0] + dx, point[1] + dy]);
    this.draft = { ...start, points, pinned: this.fit ? [] : start.pinned };
    this.changed();
  }

  finish({ refit = false } = {}) {
    if (!this.#before) return;
    if (refit) this.#follow(this.draft);
    this.#done.push(this.#before);
    [this.#before, this.#undone] = [null, []];
    this.#keep();
  }

  place(point) {
    const { points, pinned } = this.draft;
    const index = (this.selected = this.unplaced);
    this.#edit({ points: points.toSpliced(index, 1, point), pinned: including(pinned, index) });
  }

  togglePin(index) {
    const { pinned, missing } = this.draft;
    if (missing.includes(index)) return;
    this.#edit({ pinned: (pinned.includes(index) ? without : including)(pinned, index) });
  }

  toggleMissing(index) {
    const { pinned, missing } = this.draft;
    const change = missing.includes(index) ? without : including;
    this.#edit({ missing: change(missing, index), pinned: this.fit ? without(pinned, index) : pinned });
  }

  /** Takes the points of a fresh "open", as one step that can be undone. */
  restart(frame) {
    this.#before = this.#state();
    Object.assign(this, { frame, draft: frame.draft, fit: frame.fit, selected: null });
    this.#wish = null;
    this.finish();
  }

  undo() { this.#travel(this.#done, this.#undone); }
  redo() { this.#travel(this.#undone, this.#done); }

  #state() {
    return { draft: this.draft, fit: this.fit, edited: this.edited };
  }

  #edit(change) {
    this.#before ??= this.#state();
    this.draft = { ...this.draft, ...change };
    this.finish({ refit: true });
  }

  #travel(from, to) {
    if (!from.length || this.#before) return;
    to.push(this.#state());
    const { draft, fit, edited } = from.pop();
    [this.draft, this.fit, this.#wish] = [draft, fit, null];
    if (this.selected >= draft.points.length) this.selected = null;
    this.#keep(edited);
  }

  #follow(wish) {
    this.changed();
    if (!this.fit) return;
    this.#wish = wish;
    this.#edits = Promise.all([this.#edits, this.#refit()]);
  }

  #refit = coalesced(async () => {
    if (!this.#wish) return;
    try {
      const fit = await call("refit", { index: this.frame.index, draft: this.#wish });
      if (!this.#wish) return; // undone meanwhile
      const { points, pinned } = this.draft;
      this.fit = fit;
      this.draft = { ...this.draft, points: fit.points.map((p, i) => (pinned.includes(i) ? points[i] : p)) };
      this.changed();
    } catch (error) {
      toast(error.message);
    }
  });

  #keep(edited = true) {
    this.edited = edited;
    this.#unkept += 1;
    this.changed();
    this.#edits = this.#edits
      .then(() => call(this.edited ? "keep" : "discard", { index: this.frame.index, draft: this.draft }))
      .catch((error) => toast(`This change was not saved. ${error.message}`))
      .finally(() => (this.#unkept -= 1));
  }
}
