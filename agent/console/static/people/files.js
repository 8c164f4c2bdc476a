// Gathers the files that were dropped or chosen, with the folders that they lay in.

/** @typedef {{file: File, path: string}} Picked */

// What systems leave among photos.
const clutter = /(^|\/)(\.[^/]*|thumbs\.db|desktop\.ini|__macosx|@eadir)(\/|$)/i;

/**
 * @param {Iterable<File>} files From a file input.
 * @returns {Picked[]}
 */
export function chosen(files) {
  return tidy([...files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
}

/**
 * Call it during the drop event, after which the browser takes the items away.
 * @param {DataTransfer} transfer
 * @returns {Promise<Picked[]>}
 */
export async function dropped(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? tidy((await Promise.all(entries.map(walk))).flat()) : chosen(transfer.files);
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Picked[]>}
 */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // A reader gives at most a hundred entries at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat();
    found.push(...await Promise.all(batch.map(walk)));
  }
}

/** @param {Picked[]} files */
function tidy(files) {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return files.filter(({ path }) => !clutter.test(path)).sort((a, b) => compare(a.path, b.path));
}
