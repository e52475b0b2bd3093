import { afterAll, expect, test } from '@jest/globals';
import { stockQuotes, weather } from '../../agents/index.ts';
import type { Agent } from '../../sdk/agent.ts';
import { scriptedModel, testKit } from '../../testing/index.ts';
import { startJsonService } from '../support/services.ts';

const service = await startJsonService();
afterAll(() => service.close());

/** `lookUp` has the model make one call, and gives what the model is told. */
function desk(agent: Agent) {
  let call = { name: '', args: {} };
  const model = scriptedModel(({ messages }) => (messages.at(-1)?.role === 'tool' ? 'Done.' : { calls: [call] }));
  const kit = testKit(agent, { model });
  async function lookUp(name: string, args: object) {
    call = { name, args };
    await kit.run({ message: 'Please look.' });
    return JSON.parse(model.requests.at(-1)?.messages.at(-1)?.content as string);
  }
  return { kit, lookUp };
}
const quotes = () => desk(stockQuotes({ url: service.url }));
const forecasts = (apiKey?: string) =>
  desk(weather({ geocodingUrl: `${service.url}/geo/v1`, forecastUrl: `${service.url}/v1`, apiKey }));

const APPLE = { symbol: 'AAPL', price: 187.25, currency: 'USD', asOf: '2026-03-02T15:30:00Z' };

test('asks for a quote once in 30 seconds, however the symbol is typed', async () => {
  service.play({ '/quotes': () => ({ data: [{ ...APPLE, price: service.asked('/quotes').length }] }) });
  const { kit, lookUp } = quotes();
  const prices: number[] = [];
  for (const [ms, symbol] of [
    [0, 'AAPL'],
    [20_000, ' aapl '],
    [0, 'ＡＡＰＬ'],
    [10_000, 'AAPL'],
  ] as const) {
    await kit.advance(ms);
    prices.push((await lookUp('get_quote', { symbol })).price);
  }
  expect(prices).toEqual([1, 1, 1, 2]);
});

test.each([
  ['no quote', { data: [] }, 'NOT_FOUND'],
  ["another symbol's quote", { data: [APPLE] }, 'NOT_FOUND'],
  ['a wrong address', 404, 'QUOTES_UNAVAILABLE'],
  ['an outage', 503, 'QUOTES_UNAVAILABLE'],
  ['a price of zero', { data: [{ ...APPLE, symbol: 'M&M', price: 0 }] }, 'QUOTES_UNAVAILABLE'],
])('gives the model no price for %s', async (_name, answer, code) => {
  service.play({ '/quotes': () => answer });
  expect(await quotes().lookUp('get_quote', { symbol: 'M&M' })).toMatchObject({ error: { code } });
  expect(service.asked('/quotes')[0]?.query).toEqual({ symbol: 'M&M' });
});

test('finds a place by its name in any script', async () => {
  const place = { name: '杭州', latitude: 30.29, longitude: 120.16, country: '中国' };
  service.play({ '/geo/v1/search': () => ({ results: [{ id: 1, ...place }], generationtime_ms: 0.5 }) });
  expect(await forecasts().lookUp('find_place', { name: '杭州', language: 'ZH', countryCode: 'cn' })).toEqual([place]);
  expect(service.asked('/geo/v1/search')[0]?.query).toEqual({
    name: '杭州',
    language: 'zh',
    countryCode: 'CN',
    count: '5',
  });
});

test('takes an answer with no results for a place that is not found', async () => {
  service.play({ '/geo/v1/search': () => ({ generationtime_ms: 0.5 }) });
  expect(await forecasts().lookUp('find_place', { name: 'Xqzzy' })).toMatchObject({ error: { code: 'NOT_FOUND' } });
});

test('gives the model a row for each day, and leaves unknown values unknown', async () => {
  service.play({
    '/v1/forecast': () => ({
      timezone: 'Europe/Berlin',
      current_units: { temperature_2m: '°F' },
      current: { time: '2026-03-02T12:00', interval: 900, temperature_2m: 44.6, weather_code: 0 },
      daily_units: { temperature_2m_max: '°F' },
      daily: { time: ['2026-03-02', '2026-03-03'], weather_code: [61, null], temperature_2m_max: [48.2, null] },
    }),
  });
  const args = { latitude: 0, longitude: -13.41, days: 2, units: 'imperial' };
  expect(await forecasts('key').lookUp('get_forecast', args)).toMatchObject({
    units: { temperature_2m: '°F', temperature_2m_max: '°F' },
    now: { temperature_2m: 44.6, conditions: 'clear sky' },
    days: [
      { time: '2026-03-02', temperature_2m_max: 48.2, conditions: 'slight rain' },
      { time: '2026-03-03', temperature_2m_max: null, conditions: null },
    ],
  });
  expect(service.asked('/v1/forecast')[0]?.query).toEqual({
    latitude: '0',
    longitude: '-13.41',
    current: 'weather_code,temperature_2m,apparent_temperature,relative_humidity_2m,wind_speed_10m',
    daily: 'weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max',
    forecast_days: '2',
    timezone: 'auto',
    temperature_unit: 'fahrenheit',
    wind_speed_unit: 'mph',
    apikey: 'key',
  });
});

test('tells the model that the forecast is down', async () => {
  service.play({ '/v1/forecast': () => 502 });
  expect(await forecasts().lookUp('get_forecast', { latitude: 1, longitude: 2 })).toMatchObject({
    error: { code: 'WEATHER_UNAVAILABLE', outage: true },
  });
});
