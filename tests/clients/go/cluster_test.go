package clienttests

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// connectToEmpty takes the name of a cluster that the pytest driver started.
func connectToEmpty(t *testing.T, cluster string) *redis.ClusterClient {
	db := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs:       []string{"127.0.0.1:" + os.Getenv(cluster+"_PORT")},
		ReadTimeout: time.Minute,
		// A node that has died sends no redirect, so only a reload shows its successor.
		ClusterStateReloadInterval: time.Second,
	})
	t.Cleanup(func() { db.Close() })
	flush := func(ctx context.Context, node *redis.Client) error { return node.FlushAll(ctx).Err() }
	if err := db.ForEachMaster(t.Context(), flush); err != nil {
		t.Fatal(err)
	}
	return db
}

func onBothClusters(t *testing.T, test func(*testing.T, *redis.ClusterClient)) {
	for _, cluster := range []string{"SINGLE_NODE", "SIX_NODES"} {
		t.Run(cluster, func(t *testing.T) { test(t, connectToEmpty(t, cluster)) })
	}
}

// drill returns when it is over. The drills are in tests/support/drills.py.
func drill(name string) error {
	response, err := http.Get(os.Getenv("DRILLS_URL") + "/" + name)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the drill %s failed", name)
	}
	return nil
}

func TestClusterSpreadsKeysAndFindsThemAgain(t *testing.T) {
	onBothClusters(t, func(t *testing.T, db *redis.ClusterClient) {
		ctx := t.Context()
		pipeline := db.Pipeline()
		for n := range 200 {
			pipeline.Set(ctx, fmt.Sprint("key:", n), n, 0)
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			t.Fatal(err)
		}
		expect(t, db.Get(ctx, "key:7"), "7")
		expect(t, db.DBSize(ctx), 200)

		var found atomic.Int64
		err := db.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
			keys, err := node.Keys(ctx, "key:*").Result()
			found.Add(int64(len(keys)))
			return err
		})
		if err != nil || found.Load() != 200 {
			t.Errorf("found %d keys, %v", found.Load(), err)
		}
		if shards, err := db.ClusterShards(ctx).Result(); err != nil || len(shards) == 0 {
			t.Errorf("CLUSTER SHARDS gave %v, %v", shards, err)
		}
	})
}

func TestClusterRunsTransactionsAndScriptsWithinASlot(t *testing.T) {
	onBothClusters(t, func(t *testing.T, db *redis.ClusterClient) {
		ctx := t.Context()
		transaction := db.TxPipeline()
		total := transaction.Incr(ctx, "{cart}:total")
		transaction.RPush(ctx, "{cart}:items", "kite")
		if _, err := transaction.Exec(ctx); err != nil {
			t.Fatal(err)
		}
		expect(t, total, 1)

		sell := redis.NewScript("return redis.call('LMOVE', KEYS[1], KEYS[2], 'LEFT', 'LEFT')")
		expect[any](t, sell.Run(ctx, db, []string{"{cart}:items", "{cart}:sold"}), "kite")
		expect(t, db.BLPop(ctx, time.Minute, "{cart}:sold"), []string{"{cart}:sold", "kite"})
		if err := db.Rename(ctx, "{cart}:total", "elsewhere").Err(); !redis.HasErrorPrefix(err, "CROSSSLOT") {
			t.Errorf("a RENAME across slots gave %v", err)
		}
	})
}

func TestClusterHearsPlainAndShardedChannels(t *testing.T) {
	onBothClusters(t, func(t *testing.T, db *redis.ClusterClient) {
		ctx := t.Context()
		hear := func(subscription *redis.PubSub, publish func() *redis.IntCmd) {
			defer subscription.Close()
			if _, err := subscription.Receive(ctx); err != nil {
				t.Fatal(err)
			}
			if err := publish().Err(); err != nil {
				t.Fatal(err)
			}
			if message, err := subscription.ReceiveMessage(ctx); err != nil || message.Payload != "rain" {
				t.Errorf("heard %v, %v", message, err)
			}
		}
		hear(db.Subscribe(ctx, "news"), func() *redis.IntCmd { return db.Publish(ctx, "news", "rain") })
		hear(db.SSubscribe(ctx, "local"), func() *redis.IntCmd { return db.SPublish(ctx, "local", "rain") })
	})
}

func TestCarriesOnThroughAReshardAFailoverAndACrash(t *testing.T) {
	ctx := t.Context()
	db := connectToEmpty(t, "SIX_NODES")
	var rounds int64
	count := func() {
		rounds++
		for n := range 12 {
			expect(t, db.Incr(ctx, fmt.Sprint("counter:", n)), rounds)
		}
	}
	countDuring := func(name string) {
		outcome := make(chan error, 1)
		go func() { outcome <- drill(name) }()
		for ; len(outcome) == 0; time.Sleep(5 * time.Millisecond) {
			count()
		}
		if err := <-outcome; err != nil {
			t.Fatal(err)
		}
		count()
	}

	count()
	countDuring("begin_reshard")
	countDuring("finish_reshard")
	countDuring("fail_over/counter:0")

	if err := drill("crash/counter:0"); err != nil {
		t.Fatal(err)
	}
	for db.Get(ctx, "counter:0").Err() != nil {
		time.Sleep(50 * time.Millisecond)
	}
	countDuring("restart")
}
