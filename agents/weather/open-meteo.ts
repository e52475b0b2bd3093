import { defineTool, z, type Tool } from 'holdpoint';
import { jsonApi } from '../json-api.ts';
import { conditionsOf } from './conditions.ts';

/** Which Open-Meteo servers `weather` asks. */
export interface WeatherOptions {
  /** The defaults are Open-Meteo's free servers, which are for non-commercial use. */
  geocodingUrl?: string | undefined;
  forecastUrl?: string | undefined;
  /** For its commercial servers. */
  apiKey?: string | undefined;
}

/** Open-Meteo leaves out every empty field, `results` too. */
const Place = z
  .object({ name: z.string(), admin1: z.string(), country: z.string(), latitude: z.number(), longitude: z.number() })
  .partial();
const Places = z.object({ results: z.array(Place).default([]) });

const CURRENT = ['weather_code', 'temperature_2m', 'apparent_temperature', 'relative_humidity_2m', 'wind_speed_10m'];
const DAILY = ['weather_code', 'temperature_2m_min', 'temperature_2m_max', 'precipitation_probability_max'];
const IMPERIAL = { temperature_unit: 'fahrenheit', wind_speed_unit: 'mph' };

const Reading = z.union([z.string(), z.number(), z.null()]);
const Units = z.record(z.string(), z.string());
const Forecast = z.object({
  timezone: z.string(),
  current: z.record(z.string(), Reading),
  current_units: Units,
  daily: z.object({ time: z.array(z.string()) }).catchall(z.array(Reading)),
  daily_units: Units,
});

export function openMeteoTools({
  geocodingUrl = 'https://geocoding-api.open-meteo.com/v1',
  forecastUrl = 'https://api.open-meteo.com/v1',
  apiKey,
}: WeatherOptions): Tool[] {
  const geocoding = jsonApi({ name: 'geocoding API', code: 'WEATHER', url: geocodingUrl });
  const forecasts = jsonApi({ name: 'forecast API', code: 'WEATHER', url: forecastUrl });
  const query = (values: Record<string, unknown>): string =>
    new URLSearchParams(
      Object.entries({ ...values, apikey: apiKey }).flatMap(([name, value]): [string, string][] =>
        value === undefined ? [] : [[name, String(value)]],
      ),
    ).toString();

  const findPlace = defineTool({
    name: 'find_place',
    description: 'Up to five places with this name, and their coordinates.',
    input: z.object({
      name: z.string().trim().min(2).max(200).describe('A town or a postal code, without its country.'),
      language: z.string().length(2).toLowerCase().default('en').describe('That of the name, such as en or zh.'),
      countryCode: z.string().length(2).toUpperCase().optional().describe('ISO 3166-1 alpha-2, such as US.'),
    }),
    cache: { ttlMs: 86_400_000, shared: true },
    timeoutMs: 10_000,
    async run(args, ctx) {
      const { results } = await geocoding.get(`/search?${query({ ...args, count: 5 })}`, Places, ctx);
      return results.length > 0 ? results : null;
    },
  });

  const getForecast = defineTool({
    name: 'get_forecast',
    description: 'The weather now, and for each day from today on.',
    input: z.object({
      latitude: z.number().min(-90).max(90),
      longitude: z.number().min(-180).max(180),
      days: z.int().min(1).max(16).default(3).describe('Today is the first.'),
      units: z.enum(['metric', 'imperial']).default('metric'),
    }),
    cache: { ttlMs: 600_000, shared: true },
    timeoutMs: 10_000,
    run({ days, units, ...place }, ctx) {
      const asked = { ...place, current: CURRENT, daily: DAILY, forecast_days: days, timezone: 'auto' };
      return forecasts.get(`/forecast?${query({ ...asked, ...(units === 'imperial' && IMPERIAL) })}`, Forecast, ctx);
    },
    // Open-Meteo answers in columns and codes, and a model reads rows and words more surely.
    forModel: ({ timezone, current, daily, current_units, daily_units }) => ({
      timezone,
      units: { ...current_units, ...daily_units },
      now: { ...current, conditions: conditionsOf(current.weather_code) },
      days: daily.time.map((_date, day) => ({
        ...Object.fromEntries(Object.entries(daily).map(([name, column]) => [name, column[day]])),
        conditions: conditionsOf(daily.weather_code?.[day]),
      })),
    }),
  });

  return [findPlace, getForecast];
}
