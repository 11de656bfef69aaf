// The bytes of attachments that are not sent yet. They outlive a reload in IndexedDB.

import { newId } from "./dom.js";

const NAME = "inkset";
const LONGEST_KEPT = 7 * 24 * 60 * 60 * 1000;
const held = new Map(); // so that a browser that stores nothing can still send them
let database;

/** Gives the key to the bytes. Keys sort by age. */
export function keepFile(blob) {
  const key = `${Date.now()}-${newId()}`;
  held.set(key, inStore((store) => store.put(blob, key)).then(() => blob));
  return key;
}

export const keptFile = (key) => held.get(key) ?? inStore((store) => store.get(key));

export function forgetFile(key) {
  held.delete(key);
  inStore((store) => store.delete(key));
}

/** Nothing tells that a tab has closed for good, so what it leaves behind goes by age. */
export async function forgetOldFiles(age = LONGEST_KEPT) {
  if (!(await indexedDB.databases?.())?.some(({ name }) => name === NAME)) return;
  await inStore((store) => store.delete(IDBKeyRange.upperBound(`${Date.now() - age}`)));
}

/** The result of one request, once it is committed. Undefined if the browser refuses. */
function inStore(ask) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open(NAME);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    [opening.onsuccess, opening.onerror] = [() => resolve(opening.result), reject];
  });
  const done = (request) =>
    new Promise((resolve) => {
      request.transaction.oncomplete = request.transaction.onabort = () => resolve(request.result);
    });
  return database
    .then((opened) => done(ask(opened.transaction("files", "readwrite").objectStore("files"))))
    .catch(() => {});
}
