// Redraws the order when a worker has moved it on. A reload would lose the page's messages.
const { url, notes } = document.currentScript.dataset;
let shown = Number(notes);

async function redraw() {
  const html = await (await fetch(location.href)).text();
  const fresh = new DOMParser().parseFromString(html, "text/html");
  document.querySelector("#order").replaceWith(fresh.querySelector("#order"));
  const status = document.querySelector(".status"); // It stays, so that a screen reader tells of it.
  status.className = fresh.querySelector(".status").className;
  status.textContent = fresh.querySelector(".status").textContent;
}

async function follow() {
  try {
    const state = await (await fetch(url)).json();
    if (state.notes !== shown) await redraw();
    shown = state.notes;
  } catch {
    // The shop is down, perhaps only for a moment.
  }
  setTimeout(follow, 500);
}

follow();
