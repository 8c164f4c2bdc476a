// Weekly hours, between the text that the server keeps and the periods that the editor shows.

/**
 * @typedef {object} Period
 * @property {number[]} days Indexes of dayNames, in order.
 * @property {string} from Such as 08:00. From midnight to midnight is the whole day.
 * @property {string} until On the next day, unless it is after from.
 */

/** A holiday is an eighth kind of day, which takes the place of its weekday. */
export const dayNames = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun', 'Holidays'];
export const holiday = 7;
export const midnight = '00:00';

const everyDay = [...dayNames.keys()];
const groups = new Map([['always', everyDay], ['daily', everyDay], ['weekdays', [0, 1, 2, 3, 4]], ['weekends', [5, 6]], ['holidays', [holiday]]]);

/**
 * Reads the usual spellings. The server knows more of them, and is the judge.
 * @param {string} text Hours that the server has accepted.
 * @returns {Period[] | undefined} Nothing if a word is not known here.
 */
export function readHours(text) {
  /** @type {Period[]} */
  const periods = [];
  for (const clause of text.toLowerCase().split(';')) {
    /** @type {number[]} */
    let days = [];
    let timed = false;
    for (const word of clause.split(/[\s,]+/).filter(Boolean)) {
      const [, from, until] = /^(\d\d:\d\d)-(\d\d:\d\d)$/.exec(word) ?? [];
      const named = readDays(word);
      if (named) days = everyDay.filter((day) => named.includes(day) || (!timed && days.includes(day)));
      else if (from && days.length) periods.push({ days, from, until: until.replace('24:00', midnight) });
      else return undefined;
      timed = !named;
    }
    if (!timed && days.length) periods.push({ days, from: midnight, until: midnight });
  }
  return periods;
}

/** @param {string} word */
function readDays(word) {
  const [, ...ends] = /^([a-z]{3})(?:-([a-z]{3}))?$/.exec(word) ?? [];
  const [first = -1, last = first] = ends.filter(Boolean).map((end) => dayNames.findIndex((name) => name.toLowerCase() === end));
  if (first < 0 || last < 0) return groups.get(word);
  return Array.from({ length: (last - first + 7) % 7 + 1 }, (_, i) => (first + i) % 7);
}

/**
 * @param {Period[]} periods Each with a day at least.
 * @returns {string}
 */
export function writeHours(periods) {
  return periods.map((period) => `${runs(period.days, '-', ',').toLowerCase()} ${wholeDay(period) ? '' : `${period.from}-${period.until}`}`.trim()).join('; ');
}

/**
 * @param {string} text
 * @returns {string} The hours as one would say them.
 */
export function sayHours(text) {
  const periods = readHours(text);
  if (periods && always(periods)) return 'At any time';
  return periods?.map((period) => `${runs(period.days, '–', ', ')} ${wholeDay(period) ? 'all day' : `${period.from}–${period.until}`}`).join('; ') ?? text;
}

/**
 * @param {Period[]} periods
 * @returns {boolean}
 */
export function always(periods) {
  return everyDay.every((day) => periods.some((period) => wholeDay(period) && period.days.includes(day)));
}

/**
 * @param {Period} period
 * @returns {boolean}
 */
export function wholeDay({ from, until }) {
  return from === midnight && until === midnight;
}

/**
 * Names days, with each run of weekdays as a range.
 * @param {number[]} days
 * @param {string} dash
 * @param {string} comma
 */
function runs(days, dash, comma) {
  const joined = (/** @type {number} */ day) => day < holiday && days.includes(day) && days.includes(day - 1);
  return days.filter((day) => !joined(day) || !joined(day + 1))
    .map((day, i) => (joined(day) ? dash : i ? comma : '') + dayNames[day]).join('');
}
