"""Answers a tenant's question from that tenant's chunks alone: app.py TENANT QUESTION."""

import asyncio
import sys

from models import CONNECT_ARGS, MODEL, URL, Chunk
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

import pgir

SAMPLES = [
    (7, "Refunds reach your card within five working days."),
    (7, "Reset a forgotten password from the sign-in page."),
    (7, "Parcels ship from Rotterdam every weekday."),
    (8, "We never give money back; ask for store credit."),
    (8, "Our office is closed on public holidays."),
]

embed = pgir.load_model(MODEL)


async def add(session: AsyncSession, tenant: int, body: str) -> None:
    (embedding,) = await asyncio.to_thread(embed, [body])
    session.add(Chunk(tenant=tenant, body=body, embedding=embedding))


async def ask(session: AsyncSession, tenant: int, question: str) -> list[tuple[Chunk, float]]:
    (embedding,) = await asyncio.to_thread(embed, [question])
    hits = pgir.sa.index("chunks").hybrid(question, embedding, k=3, filter={"tenant": tenant})
    found = await session.execute(
        select(Chunk, hits.c.score).join(hits, hits.c.id == Chunk.id).order_by(hits.c.rank)
    )
    return [(chunk, score) for chunk, score in found]


async def main(tenant: int, question: str) -> None:
    engine = create_async_engine(URL, connect_args=CONNECT_ARGS)
    async with AsyncSession(engine) as session, session.begin():
        if await session.scalar(select(Chunk.id).limit(1)) is None:
            for sample in SAMPLES:
                await add(session, *sample)
        for chunk, score in await ask(session, tenant, question):
            print(f"{score:.4f}  {chunk.body}")
    await engine.dispose()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), sys.argv[2]))
