# SPDX-License-Identifier: GPL-2.0
#
# The thread "chain" calls run, outer, Method.invoke and inner. For the number of rounds in the first
# argument, inner then calls spin, nap, await and contend. Main holds the lock that contend wants.

.class public LChain;
.super Ljava/lang/Thread;

.field static final lock:Ljava/lang/Object;
.field static final signal:Ljava/lang/Object;
.field static rounds:I
.field static sum:I

.method static constructor <clinit>()V
    .registers 1
    new-instance v0, Ljava/lang/Object;
    invoke-direct {v0}, Ljava/lang/Object;-><init>()V
    sput-object v0, LChain;->lock:Ljava/lang/Object;
    new-instance v0, Ljava/lang/Object;
    invoke-direct {v0}, Ljava/lang/Object;-><init>()V
    sput-object v0, LChain;->signal:Ljava/lang/Object;
    return-void
.end method

.method constructor <init>()V
    .registers 2
    const-string v0, "chain"
    invoke-direct {p0, v0}, Ljava/lang/Thread;-><init>(Ljava/lang/String;)V
    return-void
.end method

.method public static main([Ljava/lang/String;)V
    .registers 5
    const/4 v0, 0
    aget-object v0, p0, v0
    invoke-static {v0}, Ljava/lang/Integer;->parseInt(Ljava/lang/String;)I
    move-result v0
    sput v0, LChain;->rounds:I
    new-instance v0, LChain;
    invoke-direct {v0}, LChain;-><init>()V
    invoke-virtual {v0}, Ljava/lang/Thread;->start()V
    :again
    sget-object v1, LChain;->lock:Ljava/lang/Object;
    monitor-enter v1
    :holding
    const-wide/16 v2, 13
    invoke-static {v2, v3}, Ljava/lang/Thread;->sleep(J)V
    :held
    monitor-exit v1
    const-wide/16 v2, 1
    invoke-static {v2, v3}, Ljava/lang/Thread;->sleep(J)V
    invoke-virtual {v0}, Ljava/lang/Thread;->isAlive()Z
    move-result v1
    if-nez v1, :again
    const-wide/16 v2, 300
    invoke-static {v2, v3}, Ljava/lang/Thread;->sleep(J)V
    sget v0, LChain;->rounds:I
    invoke-static {v0}, Ljava/lang/System;->exit(I)V
    return-void
    :thrown
    move-exception v2
    monitor-exit v1
    throw v2
    .catchall {:holding .. :held} :thrown
.end method

.method public run()V
    .registers 1
    invoke-static {}, LChain;->outer()V
    return-void
.end method

.method static outer()V
    .registers 3
    const-class v0, LChain;
    const-string v1, "inner"
    const/4 v2, 0
    invoke-virtual {v0, v1, v2}, Ljava/lang/Class;->getDeclaredMethod(Ljava/lang/String;[Ljava/lang/Class;)Ljava/lang/reflect/Method;
    move-result-object v0
    invoke-virtual {v0, v2, v2}, Ljava/lang/reflect/Method;->invoke(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;
    return-void
.end method

.method public static inner()V
    .registers 1
    :again
    invoke-static {}, LChain;->spin()V
    invoke-static {}, LChain;->nap()V
    invoke-static {}, LChain;->await()V
    invoke-static {}, LChain;->contend()V
    sget v0, LChain;->rounds:I
    add-int/lit8 v0, v0, -1
    sput v0, LChain;->rounds:I
    if-gtz v0, :again
    return-void
.end method

# For 5 ms. The runtimes have special paths for indexOf, and for a remainder of floats.
.method static spin()V
    .registers 8
    invoke-static {}, Ljava/lang/System;->nanoTime()J
    move-result-wide v0
    const-wide/32 v2, 5000000
    add-long/2addr v0, v2
    :batch
    const/16 v4, 100
    :again
    invoke-static {v4}, LChain;->mix(I)V
    const-string v5, "a text in which to look for the last character!"
    const/16 v6, 33
    invoke-virtual {v5, v6}, Ljava/lang/String;->indexOf(I)I
    move-result v6
    int-to-float v6, v6
    int-to-float v7, v4
    rem-float/2addr v6, v7
    float-to-int v6, v6
    invoke-static {v6}, LChain;->mix(I)V
    add-int/lit8 v4, v4, -1
    if-gtz v4, :again
    invoke-static {}, Ljava/lang/System;->nanoTime()J
    move-result-wide v2
    cmp-long v4, v2, v0
    if-ltz v4, :batch
    return-void
.end method

.method static mix(I)V
    .registers 3
    sget v0, LChain;->sum:I
    const/4 v1, 4
    :again
    mul-int/lit8 v0, v0, 31
    xor-int/2addr v0, p0
    add-int/lit8 v1, v1, -1
    if-gtz v1, :again
    sput v0, LChain;->sum:I
    return-void
.end method

.method static nap()V
    .registers 2
    const-wide/16 v0, 7
    invoke-static {v0, v1}, Ljava/lang/Thread;->sleep(J)V
    return-void
.end method

.method static await()V
    .registers 3
    sget-object v0, LChain;->signal:Ljava/lang/Object;
    monitor-enter v0
    :holding
    const-wide/16 v1, 9
    invoke-virtual {v0, v1, v2}, Ljava/lang/Object;->wait(J)V
    :held
    monitor-exit v0
    return-void
    :thrown
    move-exception v1
    monitor-exit v0
    throw v1
    .catchall {:holding .. :held} :thrown
.end method

.method static contend()V
    .registers 1
    sget-object v0, LChain;->lock:Ljava/lang/Object;
    monitor-enter v0
    monitor-exit v0
    return-void
.end method
