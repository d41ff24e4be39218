// What the screens share: the user's work, the way to the server, and progress and errors.
// Names only ever become text nodes.

const byId = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const address = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, token })}`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)].filter(Boolean);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `work` is all that a result depends on, and goes with each task.
function freshState() {
  return { screen: "table", work: { table: null, design: null, known: [], sets: [], rows: [], choices: {} } };
}

// The tab's own storage outlives a reload, and no other tab writes to it.
let state = JSON.parse(sessionStorage.getItem(token)) ?? freshState();
const save = () => sessionStorage.setItem(token, JSON.stringify(state));
addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save);

function tell(problem) {
  byId("problem").hidden = !problem;
  byId("cause").textContent = problem;
  byId("options").hidden = !/--(quantity|sheet|column)/.test(problem);
}

function showProgress(step, share) {
  byId("step").textContent = `${step}…`;
  if (share) byId("share").value = share;
  else byId("share").removeAttribute("value");
}

// What the user asks for runs in turn. Closing its request is what stops it on the server.
let [queue, stopper] = [Promise.resolve(), new AbortController()];

const enqueue = (action) => (queue = queue.then(action).catch((error) => tell(error.message)));

function cancel() {
  stopper.abort();
  stopper = new AbortController();
}

function inTurn(step, action) {
  const { signal } = stopper;
  enqueue(async () => {
    if (signal.aborted) return;
    tell("");
    showProgress(step);
    [byId("busy").hidden, byId("editor").inert] = [false, true];
    await action(signal).catch((error) => signal.aborted || tell(error.message));
    [byId("busy").hidden, byId("editor").inert] = [true, false];
  });
}

// Unlike fetch, this tells how much of a file has been sent, on any browser.
function post(path, query, body, signal, listen) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address(path, query));
    listen(request);
    request.onload = () => (request.status === 200 ? resolve(request.response) : reject(new Error(request.response)));
    request.onerror = () => reject(new Error("baitprey does not answer. If its window was closed, start it again and open the new link."));
    request.onabort = reject;
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

async function upload(file, signal) {
  const most = document.body.dataset.mostBytes;
  if (file.size > most) {
    throw new Error(`${file.name} is larger than the limit of ${most / 1e9} GB. Drop the program's table of proteins instead.`);
  }
  const listen = (request) => (request.upload.onprogress = ({ loaded, total }) => showProgress("Opening", loaded / total));
  return JSON.parse(await post("inputs", { name: file.name }, file, signal, listen));
}

// The reply is lines of JSON: any progress, then the answer or an error.
async function ask(task, given, signal, onStep = showProgress) {
  const lastOf = (reply) => JSON.parse(reply.split("\n").at(-2) ?? "{}");
  const listen = (request) =>
    request.addEventListener("progress", () => {
      const { step, share } = lastOf(request.response);
      if (step) onStep(step, share);
    });
  const { answer, error } = lastOf(await post(`tasks/${task}`, {}, JSON.stringify(given), signal, listen));
  if (error) throw new Error(error);
  return answer;
}
