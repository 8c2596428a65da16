// Numbers and times for people.

/** Units in which each is `factor` times the one before, as the commands print them. */
const LADDERS = [
  { factor: 1000, rungs: ["ns", "µs", "ms", "s"] },
  { factor: 1024, rungs: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] },
  { factor: 1000, rungs: ["Hz", "kHz", "MHz", "GHz", "THz"] },
  { factor: 1000, rungs: ["µW", "mW", "W", "kW"] },
  { factor: 1000, rungs: ["µJ", "mJ", "J", "kJ", "MJ"] },
];
const COUNTS = { factor: 1000, rungs: ["", "k", "M", "G", "T", "P", "E"] };
/** Below this a whole count is as short as its rounding. */
const EXACT_BELOW = 1e6;

/** @param {string | null} unit which may end in /s */
function readUnit(unit) {
  const [, written = "", rate = ""] = /^(.*?)(\/s)?$/s.exec(unit ?? "") ?? [];
  const base = written
    .replace(/^bytes$/i, "B")
    .replace(/^percent$/, "%")
    .replace(/^u(?=[sWJ]$)/, "µ");
  return { base, rate, ladder: LADDERS.find(({ rungs }) => rungs.includes(base)) };
}

/**
 * @param {number} value
 * @param {number} digits significant ones, though a whole number keeps all of its own
 */
function rounded(value, digits) {
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits));
}

/**
 * @param {typeof COUNTS} ladder
 * @param {number} value
 * @param {string} unit one of its rungs
 * @param {number} digits
 */
function climb({ factor, rungs }, value, unit, digits) {
  let rung = rungs.indexOf(unit);
  for (; value !== 0 && Math.abs(value) < 1 && rung > 0; rung--) value *= factor;
  for (; Math.abs(value) >= factor - 0.05 && rung + 1 < rungs.length; rung++) value /= factor;
  return `${rounded(value, digits)} ${rungs[rung]}`.trim();
}

/**
 * @param {string} number
 * @param {string | null} unit
 */
function withUnit(number, unit) {
  const { base, rate } = readUnit(unit);
  return `${number}${base && base !== "%" ? " " : ""}${base}${rate}`;
}

/**
 * A rounded value with its unit: 1.5 MiB/s, 35520, 12.3 M, 2.4 GHz.
 * @param {number | null | undefined} value
 * @param {string | null} unit
 * @param {number} digits
 */
export function quantity(value, unit = null, digits = 4) {
  if (value == null) return "–";
  const { base, rate, ladder } = readUnit(unit);
  if (ladder) return climb(ladder, value, base, digits) + rate;
  const short = Math.abs(value) < EXACT_BELOW;
  return withUnit(short ? rounded(value, digits) : climb(COUNTS, value, "", digits), unit);
}

/**
 * Every digit of a value, in its own unit. JavaScript has lost some of a number past 2^53.
 * @param {number} value
 * @param {string | null} unit
 */
export function exact(value, unit) {
  const about = Math.abs(value) > Number.MAX_SAFE_INTEGER ? "≈ " : "";
  return withUnit(about + value.toLocaleString("en", { maximumSignificantDigits: 17 }), unit);
}

/** @param {string | null} unit @returns {string | null} without any /s, if it fits an axis */
export function shortUnit(unit) {
  const { base, ladder } = readUnit(unit);
  return ladder || base === "%" ? base : null;
}

/**
 * A quantity where space is short, and a long unit is given elsewhere.
 * @param {number} value
 * @param {string | null} unit
 */
export function axisQuantity(value, unit) {
  return shortUnit(unit) ? quantity(value, shortUnit(unit)) : climb(COUNTS, value, "", 4);
}

/**
 * A standard deviation as the commands give it, or "".
 * @param {number | null} mean
 * @param {number | null} stddev
 */
export function spreadPercent(mean, stddev) {
  return mean && stddev !== null ? `± ${((100 * stddev) / Math.abs(mean)).toFixed(1)}%` : "";
}

/** @param {number | null} percent a change */
export function signedPercent(percent) {
  return percent === null ? "–" : `${percent < 0 ? "" : "+"}${percent.toFixed(1)}%`;
}

/** @param {number} seconds a length of time: 100 ms, 4.2 s, 1h 08m */
export function duration(seconds) {
  if (seconds < 120) return seconds === 0 ? "0 s" : quantity(seconds * 1e9, "ns", 3);
  const whole = Math.round(seconds);
  /** @param {number} part */
  const two = (part) => String(Math.floor(part) % 60).padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${two(whole)}s`;
  return `${Math.floor(whole / 3600)}h ${two(whole / 60)}m`;
}

/**
 * A moment of a capture: 12.5 s, 2:05, 1:02:05.25.
 * @param {number} seconds since its start
 * @param {number} resolution the smallest difference that must show
 */
export function moment(seconds, resolution) {
  const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9)));
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const tail = fraction ? `.${fraction}` : "";
  if (+whole < 60) return `${whole}${tail} s`;
  const parts = [Math.floor(+whole / 3600), Math.floor(+whole / 60) % 60, +whole % 60];
  return (
    parts
      .slice(parts[0] ? 0 : 1)
      .map((part, i) => String(part).padStart(i ? 2 : 1, "0"))
      .join(":") + tail
  );
}

/**
 * A local time: 14:03, 14:03:07.25, Jan 31 14:03.
 * @param {number} seconds of Unix time
 * @param {number} resolution the smallest difference that must show
 * @param {boolean} dated whether to name the day, as is always done at midnight
 */
export function clockTime(seconds, resolution, dated) {
  const decimals = Math.min(6, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9)));
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const date = new Date(+whole * 1000);
  const day = date.toLocaleDateString([], { month: "short", day: "numeric" });
  const time =
    date.toTimeString().slice(0, resolution < 60 ? 8 : 5) + (fraction ? `.${fraction}` : "");
  return dated ? `${day} ${time}` : /^[0:.]+$/.test(time) ? day : time;
}

/** @param {number} seconds @returns {string} as a route takes them: to the nanosecond, with no exponent */
export function timeText(seconds) {
  return seconds.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 9 });
}

/** @param {string} timestamp in RFC 3339 */
export function localTime(timestamp) {
  return new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * @param {number} number
 * @param {string} noun in the singular
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} word as a shell must be given it */
export function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string | null | undefined} cpuid which for x86 and RISC-V is an id or a pattern */
export function isArmCpuid(cpuid) {
  return /^0x[0-9a-f]{5}$/.test(cpuid ?? "");
}

/** @param {string} cpuid as typed */
export function isHost(cpuid) {
  return cpuid.toLowerCase() === "host";
}
