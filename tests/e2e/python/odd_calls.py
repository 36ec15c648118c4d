"""Calls that are hard to follow back through bytecode. It is compiled, and never run."""


async def calls(a, b, np, torch, f):
    a(b).c.item()
    a[0].b.cpu()
    "a secret".join(b)
    (a or b).item()
    (a if b else f).item()
    np.load(a if b else f, mode=a or b and f)
    np.load(*a, **b)
    np.load(a, *b, key=1, **f)
    np.stack([f(x, y) for x, y in a if x.ok() for _ in b], {x: f.read() for x in b})
    np.stack((x.load() for x in a), lambda x=a, *, y=b: f.read(x, y))
    torch.cuda.synchronize(await f.read(), a < b < f, a[1:2, ::3], f"{a!r:>{b}} {f.name()}")
    torch.save({"a": a, "b": [1, 2, 3], **b}, (c := f.path()), not a, -b, a in b, a is None)
    a @= b @ f
    f(a)(b)
    any(x.done() for x in a)
    with torch.no_grad(), f as g:
        g.read(a, c.name())
    for x in a:
        y = x
        y.step(b, x.grad())
    return np.mean(a if b else f)


class Model(dict):
    size = len("abc")

    @staticmethod
    def make(layer):
        yield layer.run((yield), (yield from layer.parts()))

    def forward(self, x):
        return super().forward(self.layers.first(x))
