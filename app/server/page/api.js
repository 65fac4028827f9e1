// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

const STORED = "r3rec-key";
const dialog = document.getElementById("key-dialog");
let asking = null;

export const hasKey = () => sessionStorage.getItem(STORED) !== null;

export function askForKey(wasRefused = false) {
  asking ??= new Promise((resolve) => {
    const input = document.getElementById("key");
    document.getElementById("key-refused").hidden = !wasRefused;
    document.getElementById("key-form").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(STORED, input.value.trim());
      input.value = "";
      asking = null;
      dialog.close();
      resolve();
    };
    dialog.onclose = () => asking && !dialog.open && dialog.showModal();
    dialog.showModal();
  });
  return asking;
}

export async function call(path, body) {
  for (;;) {
    const key = sessionStorage.getItem(STORED);
    const headers = key === null ? {} : { authorization: `Bearer ${key}` };
    const posting = body && {
      method: "POST",
      headers: { ...headers, "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(path, { headers, ...posting }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (response.ok) return response.json();
    if (response.status !== 401) {
      const fault = await response.json().catch(() => ({}));
      throw new Error(fault.error ?? `The server answered with status ${response.status}.`);
    }
    if (key === sessionStorage.getItem(STORED)) await askForKey(key !== null);
  }
}

// Runs `task` after a pause. It can ask whether it is still the newest, as answers overtake.
export function latest(task) {
  let timer;
  let newest = 0;
  return (pause = 0) => {
    const own = ++newest;
    clearTimeout(timer);
    timer = setTimeout(() => task(() => own === newest), pause);
  };
}
