// The page that adds a person, or more photos of one.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { address } from '../ui/format.js';
import { back, heading, tabs } from '../ui/parts.js';
import { consentFields } from './consent.js';
import { fromCamera } from './from-camera.js';
import { fromPhotos } from './from-photos.js';
import { grantFields, withConsent } from './grant.js';
import { withoutFace } from './without-face.js';

/** @type {import('../shell.js').Page} */
export async function enrolPage({ query, signal }) {
  const person = query.get('person') ?? undefined;
  const [{ cameras }, { texts }, policy, known] = await Promise.all([
    api('get', 'cameras', { signal }),
    api('get', 'consents/texts', { signal }),
    // More photos of someone leave their access as it is.
    person ? { groups: [], doors: [] } : api('get', 'access', { signal }),
    person ? api('get', 'people/{person}', { params: { person }, signal }) : undefined,
  ]);
  const live = cameras.filter(({ state }) => state === 'live');
  const name = h('input', { name: 'name', autocomplete: 'off', autocapitalize: 'words', value: known?.name ?? '', readOnly: Boolean(known) });
  const grant = () => withConsent(grantFields(policy), consentFields(texts));
  /** @type {[from: string, label: string, content: () => HTMLElement[]][]} */
  const ways = [['camera', 'From a camera', () => fromCamera(name, grant(), live, signal)], ['photos', 'From photos', () => fromPhotos(name, grant(), signal)]];
  if (!known) ways.push(['nothing', 'No face', () => withoutFace(name, grantFields(policy))]);
  const [current, , content] = ways.find(([from]) => from === query.get('from')) ?? ways[live.length ? 0 : 1];
  return [
    known ? back(known.name, `#/people/${known.id}`) : back('People', '#/people'),
    heading(known ? 'Add photos' : 'Add a person'),
    tabs(ways.map(([from, label]) => [label, address('enrol', { from, person }), from === current])),
    ...content(),
  ];
}
