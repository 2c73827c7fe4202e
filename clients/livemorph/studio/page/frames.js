// The list of frames, and the order in which they are offered.

import { call, coalesced } from "./api.js";
import { $, counted, html, percent, reconcile, say, toneOf } from "./dom.js";

export class FrameList {
  order = sessionStorage.getItem("order") ?? "unsure";
  #current = 0;
  #shown = null;

  constructor(open) {
    this.open = open;
    for (const order of ["unsure", "source"]) {
      $(`order-${order}`).onclick = () => {
        sessionStorage.setItem("order", (this.order = order));
        this.#shown = null;
        this.refresh();
      };
    }
  }

  show({ name, count, annotated, output }) {
    say($("source-name"), name);
    $("progress").value = annotated / count;
    say($("progress-text"), `${annotated.toLocaleString()} of ${counted(count, "frame")} annotated`);
    $("progress-text").title = `Accepted frames are saved in ${output}`;
    // Rows must not move from under a pointer that is about to click one.
    if (!$("frame-list").matches(":hover")) this.refresh();
  }

  select(index) {
    this.#current = index;
    this.refresh();
  }

  refresh = coalesced(async () => {
    const rows = await call("list", { order: this.order, index: this.#current }).catch(() => null);
    if (!rows) return; // the banner says why
    for (const order of ["unsure", "source"]) $(`order-${order}`).ariaCurrent = order === this.order;
    $("all-done").hidden = rows.length > 0;
    reconcile($("frame-list"), rows, (row) => row.index, this.#create, this.#update);
    if (this.#shown !== this.#current) {
      $("frame-list").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
      this.#shown = this.#current;
    }
  });

  #create = ({ index, name }) => {
    const picture = html("img", { loading: "lazy", src: `thumbnails/${index}`, alt: "" });
    const words = html("div", {}, html("span", { class: "clipped" }, name), html("small"));
    return html("li", {}, html("button", { title: name, onclick: () => this.open(index) }, picture, words));
  };

  #update = (item, row) => {
    item.firstChild.ariaCurrent = row.index === this.#current;
    say(item.querySelector("small"), ...state(row));
  };
}

function state({ edited, saved_in, skipped, confidence }) {
  if (edited) return ["Draft", "edited"];
  if (saved_in) return ["✓ Annotated", "good"];
  if (skipped) return ["Skipped"];
  if (confidence === null) return ["Not scored yet"];
  return [`${percent(confidence)} sure`, confidence < 0.7 ? toneOf(confidence) : ""];
}
