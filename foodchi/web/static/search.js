// Shows matching dishes while one types. Without this script the same form works by submitting.
"use strict";

const box = document.querySelector("input[data-matches]");
const matches = document.getElementById("matches");
let pending;

async function showMatches() {
  pending?.abort();
  pending = new AbortController();
  const query = new URLSearchParams(new FormData(box.form));
  try {
    const response = await fetch(`${location.origin}${box.dataset.matches}?${query}`, pending);
    // The server has escaped this fragment, like any page.
    if (response.ok) matches.innerHTML = await response.text();
  } catch (error) {
    if (error.name !== "AbortError") matches.textContent = "The server does not answer.";
  }
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [box, ...matches.querySelectorAll("a")];
  const next = step && !event.isComposing && stops[stops.indexOf(event.target) + step];
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

// A pick loads a new page; someone at a keyboard wants to go on typing. A phone would raise its keyboard.
if (document.getElementById("picks") && matchMedia("(hover: hover)").matches) box.focus({ preventScroll: true });

box.addEventListener("input", showMatches);
box.addEventListener("keydown", moveFocus);
matches.addEventListener("keydown", moveFocus);
