// The page that adds a person, or more photos of one.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { address } from '../ui/format.js';
import { back, heading, tabs } from '../ui/parts.js';
import { fromCamera } from './from-camera.js';
import { fromPhotos } from './from-photos.js';

/** @type {import('../shell.js').Page} */
export async function enrolPage({ query, signal }) {
  const person = query.get('person') ?? undefined;
  const [{ cameras }, known] = await Promise.all([
    api('get', 'cameras', { signal }),
    person ? api('get', 'people/{person}', { params: { person }, signal }) : undefined,
  ]);
  const live = cameras.filter(({ state }) => state === 'live');
  const byCamera = query.has('from') ? query.get('from') === 'camera' : live.length > 0;
  const name = h('input', { name: 'name', autocomplete: 'off', autocapitalize: 'words', value: known?.name ?? '', readOnly: Boolean(known) });
  return [
    known ? back(known.name, `#/people/${known.id}`) : back('People', '#/people'),
    heading(known ? 'Add photos' : 'Add a person'),
    tabs([
      ['From a camera', address('enrol', { from: 'camera', person }), byCamera],
      ['From photos', address('enrol', { from: 'photos', person }), !byCamera],
    ]),
    ...(byCamera ? fromCamera(name, live, signal) : fromPhotos(name, signal)),
  ];
}
