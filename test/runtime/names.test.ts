import { expect, test } from '@jest/globals';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import { isSameTenant } from '../../runtime/access/tenant-names.ts';

test.each([
  ['ann', 'Ann'],
  ['ann', 'ＡＮＮ'],
  ['ann', '𝐚𝐧𝐧'],
  ['Zoë', 'zoe'],
  ['Zoë', 'Zoe\u0308'],
  ['Ann Lee', '  ann \u00a0 lee '],
  ['Ann Lee', 'ann.lee'],
  ["O'Neil", 'O’Neil'],
  ['ann', 'a\u200bn\u00adn\ufe0f'],
  ['ann', 'ann\u3164'],
  ['ann', 'ann\u2800'],
  ['Strauß', 'STRAUSS'],
  ['ışık', 'IŞIK'],
  ['Søren', 'Soren'],
  ['李明', '李　明'],
])('%j and %j are one person', (one, other) => {
  expect([isSamePerson(one, other), isSamePerson(other, one)]).toEqual([true, true]);
});

test.each([
  ['ann', 'anna'],
  ['approver 1', 'approver 2'],
  ['李明', '李鸣'],
  ['🙂', '🙃'],
])('%j and %j are two people', (one, other) => {
  expect(isSamePerson(one, other)).toBe(false);
});

test.each([
  ['acme', 'ACME', true],
  ['acme-eu', 'Acme_EU', true],
  ['acme-eu', 'acmeeu', true],
  ['shop-1-23', 'shop_1_23', true],
  ['shop-1-23', 'shop-12-3', false],
  ['acme', 'acme2', false],
])('tenants %j and %j are one: %s', (one, other, isSame) => {
  expect(isSameTenant(one, other)).toBe(isSame);
});
