// Makes a page follow its address. A change to a control changes the address, and the server's page for that
// address is then merged into this one. Without this script, the same forms and links load whole pages.
"use strict";

// The address of the page on show, which the links in it were made from.
let shown = new URL(location.href);
let loading, waiting, typingIn;

async function refresh({ keepTyped = true } = {}) {
  clearTimeout(waiting);
  loading?.abort();
  const request = (loading = new AbortController());
  const address = new URL(location.pathname + location.search, location.origin);
  document.body.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(address, { signal: request.signal, headers: { Accept: "text/html" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // An error or the login is a page of its own.
    if (!response.ok) return location.reload();
    Idiomorph.morph(document.getElementById("page"), page.getElementById("page"), {
      ignoreActiveValue: keepTyped && isTextBox(document.activeElement),
      callbacks: { beforeAttributeUpdated: (name) => name !== "open" },
    });
    shown = address;
    document.getElementById("offline").hidden = true;
    return true;
  } catch (error) {
    if (error.name !== "AbortError") document.getElementById("offline").hidden = false;
  } finally {
    if (request === loading) document.body.removeAttribute("aria-busy");
  }
}

function isTextBox(element) {
  return ["text", "search"].includes(element?.type);
}

// Typing a word adds one step to the history, however many keys it takes.
function edit(change, box) {
  const address = new URL(location.href);
  change(address.searchParams);
  if (address.href === location.href) return;
  history[box && box === typingIn ? "replaceState" : "pushState"](null, "", address);
  typingIn = box;
}

function copyToAddress(control) {
  const values = new FormData(control.form).getAll(control.name).filter((value) => value.trim());
  edit((query) => {
    query.delete(control.name);
    for (const name of control.form.dataset.resets?.split(" ") ?? []) query.delete(name);
    for (const value of values) query.append(control.name, value);
  }, isTextBox(control) ? control : undefined);
}

const isLive = (control) => control.name && control.form?.matches("[data-live]");

function onInput({ target, isComposing }) {
  // A search understands half-typed pinyin. A filter waits for the input method to finish its word.
  if (!isLive(target) || (isComposing && target.type !== "search")) return;
  copyToAddress(target);
  clearTimeout(waiting);
  loading?.abort();
  loading = undefined;
  document.body.setAttribute("aria-busy", "true");
  waiting = setTimeout(refresh, { text: 400, search: 60 }[target.type] ?? 0);
}

// A link was made for the page on show, which the address may have left behind by now. So only the link's
// difference from that page is applied, and a quick second click does not undo the first.
async function followLink(link) {
  const [before, after] = [shown.searchParams, new URL(link.href).searchParams];
  edit((query) => {
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const [old, wanted] = [before.getAll(name), after.getAll(name)];
      if (String(old) === String(wanted)) continue;
      const removed = old.filter((value) => !wanted.includes(value));
      const kept = query.getAll(name).filter((value) => !removed.includes(value));
      const added = wanted.filter((value) => !old.includes(value));
      // Only likes and tags hold several values. For the others, the link's value wins.
      const values = ["likes", "tag"].includes(name) ? new Set([...kept, ...added]) : wanted;
      query.delete(name);
      for (const value of values) query.append(name, value);
    }
    if (link.matches(".pick")) query.delete("q");
  });
  const box = document.querySelector("input[type=search]");
  if (link.matches(".pick")) box.value = "";
  // Someone at a keyboard wants to go on typing after a pick. A phone would raise its keyboard over the list.
  const goesOnTyping = link.matches(".pick, .unpick") && matchMedia("(hover: hover)").matches;
  if (goesOnTyping) box.focus({ preventScroll: true });
  else if (isTextBox(document.activeElement)) document.activeElement.blur();
  await refresh();
  // On a phone the list lies under the picks, and this brings both onto the screen.
  if (link.matches(".pick") && !goesOnTyping) box.form.scrollIntoView();
  if (link.hash) document.querySelector(link.hash)?.scrollIntoView();
}

document.addEventListener("input", onInput);
document.addEventListener("compositionend", onInput);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-live]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  followLink(link);
});

// Enter in a search box takes the result that the server has marked as the one meant, if there is one.
document.addEventListener("submit", async (event) => {
  if (!event.target.matches("[data-live]")) return;
  event.preventDefault();
  const box = event.target.querySelector("input[type=search]");
  if (box) copyToAddress(box);
  if ((await refresh()) && box) document.querySelector("[data-meant]")?.click();
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [...document.querySelectorAll("input[type=search], #matches a")];
  const next = step && !event.isComposing && stops.includes(event.target) && stops[stops.indexOf(event.target) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

addEventListener("popstate", () => {
  typingIn = undefined;
  if (location.search !== shown.search || document.body.hasAttribute("aria-busy")) refresh({ keepTyped: false });
});

document.documentElement.classList.add("scripted");
