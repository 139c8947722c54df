import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;

/** A shop takes an order out of its stock, by compare-and-set. The argument is planted or corrected. */
public class Stock {
    static final String PATH = "/stock";

    /**
     * The bug: Curator sends a write again if its reply is lost. The second attempt then fails on the
     * version that the first one made, which looks like another shop's write, and the order is taken twice.
     */
    static void takePlanted(CuratorFramework client, int amount) throws Exception {
        while (true) {
            Stat stat = new Stat();
            int left = read(client, stat) - amount;
            try {
                client.setData().withVersion(stat.getVersion()).forPath(PATH, encode(left));
                return;
            } catch (KeeperException.BadVersionException lostRace) {
                // read it again
            }
        }
    }

    /** A receipt is written in the same transaction, so a second attempt can tell that the first got through. */
    static void takeCorrected(CuratorFramework client, String order, int amount) throws Exception {
        while (true) {
            Stat stat = new Stat();
            int left = read(client, stat) - amount;
            try {
                client.transaction().forOperations(
                        client.transactionOp().create().forPath(PATH + "/" + order),
                        client.transactionOp().setData().withVersion(stat.getVersion()).forPath(PATH, encode(left)));
                return;
            } catch (KeeperException.NodeExistsException taken) {
                return;
            } catch (KeeperException.BadVersionException lostRace) {
                // read it again
            }
        }
    }

    static int read(CuratorFramework client, Stat stat) throws Exception {
        return Integer.parseInt(new String(client.getData().storingStatIn(stat).forPath(PATH), UTF_8));
    }

    static byte[] encode(int count) {
        return Integer.toString(count).getBytes(UTF_8);
    }

    public static void main(String[] args) throws Exception {
        try (CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(System.getenv("ZKD_SERVER"))
                .ensembleTracker(false)
                .retryPolicy(new RetryForever(100))
                .build()) {
            client.start();
            client.create().idempotent().forPath(PATH, encode(10));
            if (args[0].equals("planted")) {
                takePlanted(client, 3);
            } else {
                takeCorrected(client, "order-a", 3);
            }
            int left = read(client, new Stat());
            if (left != 7) {
                throw new AssertionError(left + " are left, not 7");
            }
        }
    }
}
