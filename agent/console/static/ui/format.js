// Numbers, times and addresses as the console writes them.

/**
 * @param {number} n
 * @param {string} one
 * @param {string} [many]
 * @returns {string}
 */
export function count(n, one, many = `${one}s`) {
  return `${n.toLocaleString()} ${n === 1 ? one : many}`;
}

/**
 * @param {string} time
 * @returns {string}
 */
export function day(time) {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/**
 * @param {string} time
 * @returns {string} In the browser's time zone, with the date unless it is today's.
 */
export function moment(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: 'medium' } : { dateStyle: 'medium', timeStyle: 'short' });
}

/**
 * @param {string} wall A day, perhaps with a time, as the site's clock shows it. An offset is passed over.
 * @param {boolean} [weekday]
 * @returns {string} The same day and time, whatever the browser's zone.
 */
export function siteTime(wall, weekday = false) {
  const [date, time] = [wall.slice(0, 10), wall.slice(11, 16)];
  return new Date(`${date}T${time || '00:00'}Z`).toLocaleString(undefined, { timeZone: 'UTC', dateStyle: weekday ? 'full' : 'medium', timeStyle: time ? 'short' : undefined });
}

/**
 * @param {(string | false | undefined)[]} parts
 * @returns {string} Those that are present, on one line.
 */
export function line(...parts) {
  return parts.filter(Boolean).join(' · ');
}

/**
 * @param {string} page
 * @param {Record<string, string | undefined>} query Empty values are left out.
 * @returns {string} An address within the console.
 */
export function address(page, query) {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return `#/${page}${given.length ? '?' : ''}${new URLSearchParams(given)}`;
}

/**
 * @param {string} base64
 * @returns {string} The address of a JPEG that came inside JSON.
 */
export function jpeg(base64) {
  return `data:image/jpeg;base64,${base64}`;
}
