// The two views, the keyboard, and the status that both follow.

import * as annotate from "./annotate.js";
import { call, sleep } from "./api.js";
import { $, counted, html, say, sentence, toast } from "./dom.js";
import * as watch from "./watch.js";

const POLL_MILLISECONDS = 500;
let status = null;
let view = null;

function show() {
  const watching = location.hash === "#watch" || (!location.hash && !status.source);
  $("watch").hidden = !watching;
  $("annotate").hidden = watching || !status.source;
  $("no-source").hidden = watching || Boolean(status.source);
  $("to-watch").ariaCurrent = watching;
  $("to-annotate").ariaCurrent = !watching;
  view = watching ? watch : status.source && annotate;
  view?.update(status);
}

function showHealth({ problem, live, version, source }) {
  if (problem) {
    say($("health"), "No daemon", "bad");
    const waiting = source?.unsent ? `${counted(source.unsent, "frame")} waiting` : "none waiting";
    const meanwhile = source ? ` Accepted frames are saved, and sent when it is back (${waiting}).` : "";
    return showBanner(`${sentence(problem)}.${meanwhile}`);
  }
  if (live?.paused) say($("health"), `Paused at version ${version}`, "doubt");
  else say($("health"), version ? `Version ${version}` : "No model yet", version ? "good" : "");
  showBanner(live?.notice ? sentence(live.notice) : "");
}

/** Text between backticks is a command. */
function showBanner(text) {
  if ($("banner").dataset.text === text) return; // or a selection in it would be lost
  $("banner").dataset.text = text;
  $("banner").hidden = !text;
  $("banner").replaceChildren(...text.split("`").map((part, k) => (k % 2 ? html("code", {}, part) : part)));
}

/** A frame can be turned away well after it was accepted here. */
function reportTrouble(before, now) {
  const told = before.source?.problems.at(-1)?.[0] ?? 0;
  for (const [time, problem] of now.source?.problems ?? []) if (time > told) toast(problem);
  if (view !== annotate || !before.live) return;
  for (const [reason, { count, detail }] of Object.entries(now.live?.set_aside ?? {})) {
    const more = count > (before.live.set_aside[reason]?.count ?? 0);
    if (more && reason !== "redundant") toast(`The daemon set a frame aside: ${detail}.`, "doubt");
  }
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const activates = (key === "Enter" || key === " ") && target.matches("button, a");
  if (activates || event.altKey || target.matches("[type=number]") || document.querySelector("dialog[open]")) return;
  if (key === "?") return $("keys").showModal();
  const control = event.ctrlKey || event.metaKey;
  const shift = event.shiftKey && (control || key.length > 1);
  const action = view?.keys[`${control ? "ctrl+" : ""}${shift ? "shift+" : ""}${key.toLowerCase()}`];
  if (!action) return;
  event.preventDefault();
  action(event);
});

// After a click, Enter must accept the frame and not press that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button, a")?.blur());
addEventListener("hashchange", () => status && show());
$("show-keys").onclick = () => $("keys").showModal();
$("close-keys").onclick = () => $("keys").close();

for (;;) {
  const latest = await call("status").catch(() => null);
  if (latest) {
    if (status) reportTrouble(status, latest);
    status = latest;
    showHealth(status);
    watch.record(status);
    show();
  } else {
    say($("health"), "Disconnected", "bad");
    showBanner("The studio has stopped. Run `livemorph studio` again and open the address that it prints. Your work is kept.");
  }
  await sleep(POLL_MILLISECONDS);
}
