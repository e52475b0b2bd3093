import { defineAgent, toolLoop, type Agent } from 'holdpoint';
import { openMeteoTools, type WeatherOptions } from './open-meteo.ts';

const SYSTEM = `You answer questions about the weather, briefly and in the user's language.
Call find_place for the coordinates, then get_forecast. If several places fit equally well, ask which one is meant.
Name the place that you used, and credit Open-Meteo.com. Dates and times are local to the place.
If a place is not found, a value is null or the service is down, say so. Never guess coordinates or weather.`;

/** A `toolLoop` in which one tool's result is the next one's argument. */
export function weather(options: WeatherOptions = {}): Agent {
  return defineAgent({
    name: 'weather',
    description: 'Tells the weather now and for up to 16 days, from Open-Meteo.',
    graph: toolLoop({ system: SYSTEM, tools: openMeteoTools(options), maxTurns: 8, handOff: false }),
    endUsers: true,
    fallback: 'Sorry, I cannot get the weather right now.',
    requiresModel: true,
  });
}
