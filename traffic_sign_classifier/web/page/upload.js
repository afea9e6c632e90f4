// Sends one file to /detect, and passes on each event as it arrives.

const SILENCE = 30_000; // ms

export class ServerError extends Error {}

export function upload(file, onEvent) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch cannot tell how an upload is getting on
    let timer;
    let read = 0;
    const fail = (error) => {
      clearTimeout(timer);
      reject(error);
      request.abort();
    };
    const heard = () => {
      clearTimeout(timer);
      timer = setTimeout(() => fail(new ServerError("The server is not answering.")), SILENCE);
    };
    const passOn = () => {
      heard();
      const end = request.responseText.lastIndexOf("\n") + 1;
      const lines = request.responseText.slice(read, end).split("\n").filter(Boolean);
      read = end;
      if (request.status === 200) lines.forEach((line) => onEvent(JSON.parse(line)));
    };
    request.upload.onprogress = heard;
    request.onprogress = passOn;
    request.onerror = () => fail(new ServerError("The server cannot be reached. Is it still running?"));
    request.onload = () => {
      passOn();
      clearTimeout(timer);
      if (request.status === 200) resolve();
      else if (request.status === 413) fail(new Error("It is over the upload limit."));
      else fail(new ServerError(`The server is busy or failed (status ${request.status}).`));
    };
    const body = new FormData();
    body.append("file", file);
    request.open("POST", "detect?stream=true");
    request.send(body);
    heard();
  });
}

// Every file in what was dropped, folders and all, in the order of their names.
export async function droppedFiles({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return [...files].map((file) => ({ file, name: file.name }));
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function filesIn(entry) {
  if (/^(\.|thumbs\.db$|desktop\.ini$|__macosx$)/i.test(entry.name)) return [];
  if (entry.isFile) {
    return [{ file: await new Promise((...ends) => entry.file(...ends)), name: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const children = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    children.push(...some);
  }
  children.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return (await Promise.all(children.map(filesIn))).flat();
}
