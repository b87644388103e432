// The page keeps nothing but the chat's id, in its address. All that it shows is the task's output.
const [main, log, welcome, status, form, send] = [
  "main", "#log", "#welcome", "#status", "form", "form button",
].map((selector) => document.querySelector(selector));

let chatId = new URLSearchParams(location.search).get("chat");
// For each step of this turn: its latest attempt, and the element that shows what that said.
const steps = new Map();

function add(parent, tag, className, text = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), { className, textContent: text }),
  );
}

function setStatus(text) {
  status.textContent = text;
  send.disabled = text !== "";
}

async function post(path, body) {
  const reply = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if ([409, 410].includes(reply.status)) throw new Error((await reply.json()).detail);
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}

// A step that a crash cut short runs again. What its earlier attempt said is dropped.
// After continue_as_new the same keys come again, in the next epoch.
function elementFor({ epoch, step, attempt }, className) {
  const key = `${epoch} ${step}`;
  const known = steps.get(key);
  if (known?.attempt === attempt) return known.element;
  known?.element.remove();
  const element = add(log, "div", className);
  if (step !== null) steps.set(key, { attempt, element });
  return element;
}

function showQuestion(element, { token, calls }) {
  add(element, "strong", "", "The agent asks to run:");
  for (const { tool, args } of calls) add(element, "code", "", `${tool} ${JSON.stringify(args)}`);
  for (const [label, approve] of [["Approve", true], ["Deny", false]]) {
    add(element, "button", approve ? "primary" : "", label).onclick = () =>
      post(`/chats/${chatId}/answers`, { token, approve }).catch((error) => {
        status.textContent = error.message;
      });
  }
}

function show(output) {
  const { value } = output;
  // Whatever follows a question means that it has been settled.
  for (const button of log.querySelectorAll("button")) button.remove();
  const kind = typeof value === "string" ? "words" : value.kind;
  if (kind === "done") steps.clear();
  else if (kind === "words") elementFor(output, kind).append(value);
  else if (kind === "question") showQuestion(elementFor(output, kind), value);
  else elementFor(output, kind).append(value.text);
  setStatus({ done: "", question: "Waiting for your answer. No worker is held." }[kind] ?? "Working…");
  main.scrollTop = main.scrollHeight;
}

function follow() {
  welcome.hidden = true;
  const source = new EventSource(`/chats/${encodeURIComponent(chatId)}/output`);
  const end = () => {
    source.close();
    setStatus("This chat has ended. Begin a new one.");
  };
  source.onmessage = (event) => show(JSON.parse(event.data));
  source.onerror = () => source.readyState === EventSource.CLOSED && end(); // Else it reconnects.
  source.addEventListener("end", end);
}

async function say(text) {
  setStatus("Sending…");
  try {
    if (chatId) {
      await post(`/chats/${chatId}/messages`, { text });
    } else {
      chatId = (await post("/chats", { text })).id;
      history.replaceState(null, "", `?chat=${chatId}`);
      follow();
    }
    form.reset();
  } catch (error) {
    setStatus("");
    status.textContent = `Not sent: ${error.message}`;
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  say(form.elements.text.value);
};
for (const button of welcome.querySelectorAll("button")) {
  button.onclick = () => send.disabled || say(button.textContent);
}
if (chatId) follow();
