// Comforts only: every page works without this file.
"use strict";

function showLocalTimes() {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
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
  link.dataset.copy ||= link.textContent;
  link.textContent = "Copied";
  setTimeout(() => (link.textContent = link.dataset.copy), 2000);
}

function showProblem(message) {
  Object.assign(document.getElementById("problem"), { textContent: message, hidden: false });
}

function upload(form) {
  const bytes = [...form.elements.file.files].reduce((sum, file) => sum + file.size, 0);
  if (bytes > Number(form.dataset.limit)) {
    showProblem("That is more than one upload holds. Send fewer files, or raise STATEARK_MAX_UPLOAD_BYTES.");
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
      const cause = request.status ? `A proxy answered ${request.status}.` : "Is the server still running?";
      showProblem(`The upload did not go through. ${cause}`);
    }
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.setRequestHeader("Accept", "text/html");
  request.send(new FormData(form));
  setBusy(true);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-copy]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  copyTarget(link);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector(".bar input");
  if (event.key !== "/" || !search || event.target.matches("input, select")) return;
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
  const versions = ["latest", ...target.selectedOptions[0].dataset.versions.split(" ").filter(Boolean)];
  target.form.elements.version.replaceChildren(...versions.map((version) => new Option(version)));
});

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
