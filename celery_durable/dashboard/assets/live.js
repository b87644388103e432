// Keeps a page up to date, and saves a few clicks. Every page works without it.
"use strict";

const main = document.querySelector("main");
const pause = document.getElementById("pause");
const note = document.getElementById("stale");
const PATIENCE_MS = 20000;
// A form that was typed or ticked in is never changed, so its hidden fields stay too.
const edited = new WeakSet();
const opened = new WeakSet();
let timer;
let isPressing = false;
let isLeaving = false;

function isChanged(field) {
  if (field.options) return [...field.options].some((each, at) => each.selected !== (each.defaultSelected || (at === 0 && !field.querySelector("[selected]"))));
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return "defaultValue" in field && field.value !== field.defaultValue;
}

const isEdited = (node) => edited.has(node) && [...node.elements].some(isChanged);

function holdsWork(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return false;
  const isInUse = (each) =>
    isEdited(each) || (opened.has(each) && each.open) || each.matches(":focus-visible");
  return [node, ...node.querySelectorAll("form, details, :focus-visible")].some(isInUse);
}

// Gives each new child its old counterpart, if any, and lists the old children that have none.
function pair(old, fresh) {
  const kind = (node) =>
    [node.nodeName, ...["id", "action"].map((name) => node.getAttribute?.(name))].join(" ");
  const unpaired = new Map();
  for (const node of old.childNodes) {
    if (!unpaired.has(kind(node))) unpaired.set(kind(node), []);
    unpaired.get(kind(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [unpaired.get(kind(node))?.shift(), node]);
  return [pairs, [...unpaired.values()].flat()];
}

function wouldLoseWork(old, fresh) {
  if (isEdited(old)) return false;
  const [pairs, gone] = pair(old, fresh);
  return gone.some(holdsWork) || pairs.some(([was, is]) => was && wouldLoseWork(was, is));
}

// Changes `old` in place, which keeps its focus and scroll.
function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (isEdited(old)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const [pairs, gone] = pair(old, fresh);
  gone.forEach((node) => node.remove());
  pairs.forEach(([was, is], at) => {
    if (was) update(was, is);
    if (old.childNodes[at] !== (was ?? is)) old.insertBefore(was ?? is, old.childNodes[at] ?? null);
  });
}

function say(words) {
  if (note.firstElementChild.textContent !== words) note.firstElementChild.textContent = words;
  note.hidden = !words;
}

const isPaused = () => pause.getAttribute("aria-pressed") === "true";
const mustWait = () =>
  document.hidden || isPressing || isLeaving || isPaused() || !getSelection().isCollapsed;

async function refresh() {
  let page;
  try {
    // A redirect leads to the login, or from a search to its only hit.
    const options = { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await fetch(location.href, options);
    if (response.ok) page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // The server is out of reach, which is said below.
  }
  const fresh = page?.querySelector("main");
  if (!fresh) return say("This page could not be refreshed, and may be out of date.");
  if (mustWait()) return;
  if (wouldLoseWork(main, fresh)) return say("This page has changed. It is held while you use it.");
  const focused = document.activeElement;
  update(main, fresh);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  document.title = page.title;
  say("");
}

function schedule() {
  clearTimeout(timer);
  const seconds = Number(main.dataset.refresh);
  pause.hidden = !seconds;
  if (!seconds) return;
  timer = setTimeout(async () => {
    if (!mustWait()) await refresh();
    schedule();
  }, seconds * 1000);
}

function countTicks(form) {
  const all = form.querySelector("[data-tick-all]");
  if (!all) return;
  const boxes = form.querySelectorAll("[data-tick]");
  const count = form.querySelectorAll("[data-tick]:checked").length;
  all.checked = count > 0 && count === boxes.length;
  all.indeterminate = count > 0 && count < boxes.length;
  form.querySelector("[data-ticked]").textContent = count;
}

function noteEdits() {
  for (const form of main.querySelectorAll("form")) {
    countTicks(form);
    if ([...form.elements].some(isChanged)) edited.add(form);
  }
}

main.addEventListener("input", ({ target }) => {
  if (target.matches("[data-tick-all]")) {
    for (const box of target.form.querySelectorAll("[data-tick]")) box.checked = target.checked;
  }
  noteEdits();
});
main.addEventListener("click", ({ target }) => {
  const summary = target.closest("summary");
  if (summary) opened.add(summary.parentNode);
});
pause.addEventListener("click", () => pause.setAttribute("aria-pressed", String(!isPaused())));
note.querySelector("button").addEventListener("click", () => location.reload());
addEventListener("pointerdown", ({ button }) => (isPressing = button === 0));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressing = false));
addEventListener("submit", () => {
  isLeaving = true;
  setTimeout(() => (isLeaving = false), PATIENCE_MS);
});
// By now a browser that went back has put its typed text and ticks in again.
addEventListener("pageshow", () => {
  isLeaving = false;
  noteEdits();
  schedule();
});

document.documentElement.classList.add("scripted");
// The next part of a bulk action that has been confirmed.
document.querySelector("form[data-go-on]")?.requestSubmit();
