// Reloads the order's page when a worker has moved the order on.
const shown = document.currentScript.dataset;

async function follow() {
  const state = await fetch(shown.url).then((reply) => reply.json()).catch(() => null);
  const moved = state && (state.status !== shown.status || state.notes !== Number(shown.notes));
  if (moved) location.reload();
  else setTimeout(follow, 500);
}

follow();
