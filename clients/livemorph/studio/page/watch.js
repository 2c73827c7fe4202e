// The Watch view: counters, charts, reasons and history.

import { call } from "./api.js";
import * as appearance from "./appearance.js";
import { lineChart } from "./chart.js";
import { $, ask, counted, html, percent, reconcile, say, sentence, toast } from "./dom.js";
import * as player from "./player.js";

const CHARTED_SECONDS = 300;
const AVERAGED_SECONDS = 5;
const clock = (seconds) => new Date(1000 * seconds).toLocaleTimeString();
const attempt = (name, body) => call(name, body).catch((error) => toast(error.message));
let samples = [];

export const keys = { " ": player.toggle };

/** Rates are sampled in either view, so that the chart has a past when it is first seen. */
export function record({ live }) {
  if (!live) return;
  const time = Date.now() / 1000;
  const counts = [live.frames_accepted, live.frames_learnt, live.frames_refused + live.frames_set_aside];
  const earlier = samples.findLast((sample) => sample.time <= time - AVERAGED_SECONDS) ?? samples[0];
  const span = Math.max(time - (earlier?.time ?? time), 1);
  const rates = counts.map((count, k) => Math.max(count - (earlier?.counts[k] ?? count), 0) / span);
  samples = [...samples.filter((sample) => sample.time > time - CHARTED_SECONDS), { time, counts, rates }];
}

export function update(status) {
  const { live, problem } = status;
  appearance.update(status);
  player.update(status);
  $("watch").classList.toggle("stale", Boolean(problem));
  $("download").hidden = !live?.landmarks;
  $("pause").hidden = !live;
  if (problem && samples.length) return; // the last figures stay, dimmed
  say($("pause"), live?.paused ? "Resume learning" : "Pause learning");
  $("pause").onclick = () => attempt(live.paused ? "resume" : "pause");
  showTiles(live);
  showCharts(live);
  showReasons(live);
  showHistory(status.history, live);
}

function showTiles(live) {
  const tiles = {
    version: live?.version || null,
    learnt: live?.frames_learnt,
    pending: live?.frames_pending,
    aside: live?.frames_set_aside,
    refused: live?.frames_refused,
    update: live?.update_ms && `${Math.round(live.update_ms)} ms`,
  };
  for (const [name, value] of Object.entries(tiles)) say($(`tile-${name}`), value?.toLocaleString() ?? "–");
}

function showCharts(live) {
  const batches = (live?.batches ?? []).filter((batch) => batch.explained !== null);
  lineChart($("explained"), [batches.map((batch, number) => [number, batch.explained])], {
    most: 1,
    xLabel: (number) => `Version ${batches[number].version}`,
    yLabel: percent,
    empty: "The next batch that the model learns will show here.",
  });
  const rates = [0, 1, 2].map((k) => samples.map(({ time, rates }) => [time, rates[k]]));
  lineChart($("rates"), rates, { xLabel: clock, yLabel: String, empty: "No frames have arrived." });
}

function showReasons(live) {
  const reasons = [["Refused", live?.refused], ["Set aside", live?.set_aside]]
    .flatMap(([kind, tallies]) => Object.entries(tallies ?? {}).map(([reason, tally]) => ({ kind, reason, ...tally })))
    .sort((one, other) => other.count - one.count);
  $("no-reasons").hidden = reasons.length > 0;
  const create = ({ kind, reason }) =>
    html(
      "li",
      { "data-tone": kind === "Refused" ? "bad" : "doubt" },
      html("b", {}, reason.replaceAll("_", " ")),
      html("span", { class: "tag" }, kind),
      html("span"),
      html("progress"),
      html("p", { class: "quiet" }),
    );
  reconcile($("reasons"), reasons, ({ kind, reason }) => kind + reason, create, (row, { count, detail }) => {
    say(row.children[2], counted(count, "frame"));
    row.children[3].value = count / reasons[0].count;
    say(row.children[4], sentence(detail));
  });
}

function showHistory(history, live) {
  $("no-history").hidden = history.length > 0;
  const isLive = (stamp) => stamp.version === live.version;
  reconcile($("history"), history.toReversed(), (stamp) => `${stamp.time}${isLive(stamp)}`, (stamp) => {
    const { version, origin, cause, frames_learnt, time } = stamp;
    const what = origin === version ? `${cause}, ${counted(frames_learnt, "frame")} in all` : `back to version ${origin}`;
    return html(
      "li",
      {},
      html("b", {}, `Version ${version}`),
      html("span", { class: "quiet clipped" }, what),
      html("span", { class: "quiet", title: new Date(1000 * time).toLocaleString() }, when(time)),
      isLive(stamp)
        ? html("span", { class: "tag", "data-tone": "good" }, "Live")
        : html("button", { onclick: () => rollBack(version) }, "Roll back"),
    );
  });
}

function when(seconds) {
  const day = new Date(1000 * seconds).toLocaleDateString();
  return day === new Date().toLocaleDateString() ? clock(seconds) : day;
}

async function rollBack(version) {
  const effect = "Every tracker switches to that model, under a new version number. Saved annotations stay.";
  if (!(await ask(`Roll back to version ${version}?`, effect, "Roll back"))) return;
  const published = await attempt("rollback", { version });
  if (published) toast(`Version ${version} is live again, as version ${published}.`, "good");
}
