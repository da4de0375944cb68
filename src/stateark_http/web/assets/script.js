// Comforts only: every page works without this file.
"use strict";

function showLocalTimes() {
  const language = document.documentElement.lang;
  const locale = navigator.languages.find((each) => each.startsWith(language)) ?? language;
  const format = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
  for (const time of document.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    if (!Number.isNaN(date.getTime())) time.textContent = format.format(date);
  }
}

async function copyTarget(link) {
  const text = fetch(link.href).then(async (response) => {
    if (!response.ok) throw new Error(response.statusText);
    return new Blob([await response.text()], { type: "text/plain" });
  });
  try {
    // Safari allows the write only if it starts during the click, so the item gets a promise.
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  } catch {
    location.assign(link.href);
    return;
  }
  link.dataset.label ||= link.textContent;
  link.textContent = link.dataset.copied;
  setTimeout(() => (link.textContent = link.dataset.label), 2000);
}

function showProblem(message) {
  Object.assign(document.getElementById("problem"), { textContent: message, hidden: false });
}

function upload(form) {
  const bytes = [...form.elements.file.files].reduce((sum, file) => sum + file.size, 0);
  if (bytes > Number(form.dataset.limit)) {
    showProblem(form.dataset.tooLarge);
    return;
  }
  const progress = form.querySelector("progress");
  const setBusy = (busy) => {
    form.querySelector("button").disabled = busy;
    progress.hidden = !busy;
  };
  const request = new XMLHttpRequest();
  request.upload.onprogress = (event) => Object.assign(progress, { max: event.total, value: event.loaded });
  request.onloadend = () => {
    const main = request.response?.getElementById("main");
    if (main) {
      document.getElementById("main").replaceWith(main);
      main.focus();
    } else {
      setBusy(false);
      showProblem(form.dataset.failed + (request.status ? ` (HTTP ${request.status})` : ""));
    }
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.setRequestHeader("Accept", "text/html");
  request.send(new FormData(form));
  setBusy(true);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-copied]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  copyTarget(link);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector(".bar input");
  if (event.key !== "/" || !search || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  search.focus();
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "upload") return;
  event.preventDefault();
  upload(event.target);
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("#upload [name=project]")) return;
  // The versions on offer are those of the project that the page was made for.
  const { version, shown_project: shown } = target.form.elements;
  version.value = "latest";
  version.disabled = target.value !== shown.value;
});

// Opening "Add" puts the cursor in its field.
document.addEventListener("toggle", ({ target }) => target.open && target.matches(".adding") && target.querySelector("textarea")?.focus(), true);

// The whole page takes a drop, so that a near miss does not open the file in place of the form.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const form = document.getElementById("upload");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") form.elements.file.files = event.dataTransfer.files;
  });
}

showLocalTimes();
