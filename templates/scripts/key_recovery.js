// ECDSA public key recovery on P-256 (SEC 1, section 4.1.6), which WebCrypto lacks. It handles nothing secret.
const PRIME = 0xffffffff00000001000000000000000000000000ffffffffffffffffffffffffn;
const ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;
const CURVE_B = 0x5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604bn;
const GENERATOR = [
  0x6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296n,
  0x4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5n,
];

const modulo = (value, modulus = PRIME) => ((value % modulus) + modulus) % modulus;
const inverse = (value, modulus = PRIME) => power(modulo(value, modulus), modulus - 2n, modulus);
const integerOf = bytes => bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
const bytesOf = integer => Array.from({ length: 32 }, (_, at) => Number((integer >> BigInt(248 - 8 * at)) & 255n));

function power(base, exponent, modulus) {
  let result = 1n;
  for (const bit of exponent.toString(2)) result = (result * result * (bit === "1" ? base : 1n)) % modulus;
  return result;
}

// A point is [x, y], and null is the point at infinity.
function add(one, other) {
  if (!one || !other) return one ?? other;
  const [[x1, y1], [x2, y2]] = [one, other];
  if (x1 === x2 && modulo(y1 + y2) === 0n) return null;
  const slope = modulo(x1 === x2 ? (3n * x1 * x1 - 3n) * inverse(2n * y1) : (y2 - y1) * inverse(x2 - x1));
  const x = modulo(slope * slope - x1 - x2);
  return [x, modulo(slope * (x1 - x) - y1)];
}

function multiply(point, factor) {
  let result = null;
  for (const bit of factor.toString(2)) result = add(add(result, result), bit === "1" ? point : null);
  return result;
}

// The two public keys, as uncompressed points, for which (r, s) is a signature of the hash.
function recoverKeys(rBytes, sBytes, hash) {
  const [r, s, z] = [rBytes, sBytes, hash].map(integerOf);
  const y = power(modulo(r ** 3n - 3n * r + CURVE_B), (PRIME + 1n) / 4n, PRIME);
  const scale = inverse(r, ORDER);
  const ofSignature = multiply([r, y], modulo(s * scale, ORDER));
  const ofHash = multiply(GENERATOR, modulo(-z * scale, ORDER));
  return [ofSignature, [ofSignature[0], PRIME - ofSignature[1]]].map(point => [4, ...add(point, ofHash).flatMap(bytesOf)]);
}
