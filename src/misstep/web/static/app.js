// Every page works without this script. It adds the keys, loading in place, and forms that keep what was typed.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const answer = one("#answer");
const player = one("#player");

function complain(form, text) {
  const place = one(".problem", form) ?? form.appendChild(document.createElement("p"));
  place.className = "problem";
  place.setAttribute("role", "alert");
  place.textContent = text;
}

async function send(form, submitter) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const reply = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "application/json" } });
    const isJson = reply.headers.get("content-type") === "application/json";
    const said = isJson ? await reply.json() : { error: await reply.text() };
    if (said.go) return location.assign(said.go);
    complain(form, said.error);
  } catch {
    complain(form, "The server does not answer, so nothing was saved. Start misstep serve again, and retry.");
  }
  form.ariaBusy = "false";
}

// Replaces `old` with the part of another page that the link names.
async function loadInPlace(link) {
  if (link.ariaBusy === "true") return;
  link.ariaBusy = "true";
  const old = link.closest("[data-slot]");
  const reply = await fetch(link.href).catch(() => null);
  link.ariaBusy = "false";
  if (!reply?.ok) return link.append(" (that failed)");
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const parts = all(link.dataset.load, page);
  const hadFocus = old.contains(document.activeElement);
  old.replaceWith(...parts);
  if (hadFocus) (parts[0]?.closest(".turn") ?? one("a", parts[0] ?? document.body))?.focus({ preventScroll: true });
  showRoot();
  keepSearching();
}

function keepSearching() {
  const link = one("a[data-searching]");
  if (link && all("#runs tr.run").length < 50) loadInPlace(link);
}

async function move(by) {
  const rows = () => all(".turn, tr.run a.open, tr.mode a.open");
  const from = document.activeElement.closest(".turn") ?? document.activeElement;
  const edge = one(by > 0 ? "a.later" : "a.earlier");
  if (edge && from === rows().at(by > 0 ? -1 : 0)) await loadInPlace(edge);
  const shown = rows().filter((row) => row.offsetParent);
  const at = shown.indexOf(from);
  const next = at < 0 ? shown.find((row) => row.getBoundingClientRect().bottom > 60) : shown[at + by];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function showRoot() {
  for (const turn of all(".turn")) turn.classList.toggle("chosen", turn.dataset.step === answer?.elements.step?.value);
}

function chooseRoot(turn) {
  if (!turn || !answer?.elements.step) return;
  const field = answer.elements.step;
  field.value = field.value === turn.dataset.step ? "" : turn.dataset.step;
  if (field.value) callItAFailure();
  showRoot();
}

function callItAFailure() {
  if (!["genuine", "label_problem"].includes(answer.elements.verdict.value)) answer.elements.verdict.value = "genuine";
  offerModes();
}

// The modes are the machine's, so they are fetched only once the reviewer has given a verdict of their own.
async function offerModes() {
  const list = one("#mode-names");
  if (!list || list.dataset.asked || !["genuine", "label_problem"].includes(answer.elements.verdict.value)) return;
  list.dataset.asked = "yes";
  for (const mode of await (await fetch("/review/modes")).json()) {
    list.append(new Option(`${mode.status}: ${mode.title}`, mode.slug));
  }
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `misstep_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

function playFrom(seconds) {
  player.currentTime = seconds;
  // A pause that comes before the sound has begun rejects this, and is no fault.
  player.play().catch(() => {});
}

// From the step in focus, at its finding if it has one.
function playOrPause() {
  if (!player?.paused) return player?.pause();
  const turn = currentTurn();
  const link = turn && (one(".remark a[data-play]", turn) ?? one("a[data-play]", turn));
  playFrom(link ? Number(link.dataset.play) : player.currentTime);
}

const currentTurn = () => document.activeElement.closest(".turn");
const KEYS = {
  a: playOrPause,
  j: () => move(1),
  k: () => move(-1),
  e: () => currentTurn() && one("a[data-load]", currentTurn())?.click(),
  r: () => chooseRoot(currentTurn()),
  x: () => document.activeElement.closest("tr.mode")?.querySelector("input")?.click(),
  "?": () => one("#keys").showModal(),
};
let wentBefore = "";

function press(key) {
  const chord = wentBefore + key;
  wentBefore = chord === "g" ? "g" : "";
  const target = all("[data-key]").find((each) => each.dataset.key === chord);
  if (!target) return KEYS[chord] ? (KEYS[chord](), true) : false;
  if (target.closest(".if-failed")) callItAFailure();
  if (target.matches("input[type=text], input[type=search], textarea")) target.focus();
  else target.click();
  return true;
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input:not([type=radio], [type=checkbox]), textarea, select");
  const isCommand = event.ctrlKey || event.metaKey;
  if (event.isComposing || event.altKey || one("dialog[open]")) return;
  if (event.key === "Escape") return field?.blur();
  if (event.key === "Enter" && answer && !event.shiftKey) {
    const isElsewhere = event.target.closest("a, audio, button, summary, form:not(#answer)");
    if (isCommand || !isElsewhere) {
      event.preventDefault();
      if (!event.repeat) answer.requestSubmit();
    }
  } else if (!field && !isCommand && !(event.repeat && !"jk".includes(event.key)) && press(event.key)) {
    event.preventDefault();
  }
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-load]");
  const jump = event.target.closest("a[data-step]");
  const turn = jump && document.getElementById(`s${jump.dataset.step}`);
  if (event.ctrlKey || event.metaKey) return;
  if (link || turn) event.preventDefault();
  if (link) loadInPlace(link);
  if (turn) {
    history.replaceState(null, "", jump.getAttribute("href"));
    turn.focus({ preventScroll: true });
    turn.scrollIntoView({ block: "center" });
  }
  const moment = event.target.closest("a[data-play]");
  const lanes = event.target.closest("#lanes");
  if (moment) {
    event.preventDefault();
    playFrom(Number(moment.dataset.play));
    if (event.detail) moment.blur();
  } else if (lanes) {
    playFrom(new DOMPoint(event.clientX, event.clientY).matrixTransform(lanes.getScreenCTM().inverse()).x);
  }
  if (event.target.closest("button.as-root")) chooseRoot(event.target.closest(".turn"));
  // After a click, Enter should save and not press the button again.
  if (event.detail) event.target.closest("#theme, #help")?.blur();
  if (event.target.closest("#theme")) switchTheme();
  if (event.target.closest("#help")) KEYS["?"]();
});

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(event.target, event.submitter);
});

answer?.addEventListener("input", (event) => {
  if (event.target.closest(".if-failed") && event.target.value) callItAFailure();
  offerModes();
  showRoot();
});

player?.addEventListener("timeupdate", () => {
  for (const edge of ["x1", "x2"]) one("#playhead").setAttribute(edge, player.currentTime);
});

addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = "false")));
document.documentElement.classList.add("scripted");
if (answer?.elements.verdict) offerModes();
showRoot();
keepSearching();
