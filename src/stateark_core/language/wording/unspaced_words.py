"""Word tables for Japanese, Chinese, Korean and Thai. Entries are regular expressions, tried in order."""

from .roles import WordClass

JAPANESE = (
    (WordClass.CONTENT, "かもしれない"),
    (WordClass.FILLER, "なければ(?:ならない|なりません|いけない) なくては(?:ならない|いけない) ないといけない"),
    (WordClass.RATHER, "ではなくて? じゃなくて? でなく の?代わりに のかわりに をやめて を廃止して (?:は|を)?使わずに?"),
    (
        WordClass.DENY,
        """
        (?<![少危])ない なかった ません(?:でした)? せず (?<=[わかさたらまれえ])ず 不採用 不使用 不要
        不可(?![欠能]) 禁止 却下 廃止 中止 断念 見送[りるっら] 対象外 除外 やめ 止め 避け なし 無し 無い
        撤回
        """,
    ),
    (WordClass.THEREFORE, "ので (?<!の)ため(?!に) (?<=[いるただ])から (?<=な)ため したがって 結果、"),
    (WordClass.SWITCHED, "(?<=[にへ])(?:移行|変更|切り替え|乗り換え|置き換え|変え)"),
    (WordClass.BECAUSE, "理由[はと:]? なぜなら"),
    (WordClass.DECIDE, "採用 決定 決め 選択 選定 選[んぶび] 方針 合意 確定 ことに[しすな]"),
    (WordClass.USE, "使用 利用(?![者料規]) 使[うっいわえ] 用い 導入"),
    (
        WordClass.NARRATE,
        "ユーザー?の(?:希望|要望|指示) 今日 本日 昨日 今後 検討 相談 議論 試[しす] 判明 最終的 確認した",
    ),
    (
        WordClass.FILLER,
        """
        行[ういっわ] 実施 実装(?=[すしさ]) 必要 必ず 常に 全て すべて 維持(?=[すし]) として について
        における に対して のために? こと もの これ それ この その ください おく でき
        (?<=[はがを])(?:ある|あり) ています ている します しました する した される され です ます である
        だった なる 統一 方式 形式
        """,
    ),
    (WordClass.BREAK, "(?<=[たるいだす])が(?![あ-ん]) けれど けど ただし しかし"),
    (WordClass.AND, "かつ"),
    (WordClass.OR, "または もしくは あるいは"),
    (WordClass.WITH, "および 及び と(?![しすな]) や"),
    (WordClass.DIRECTION, "から より へ"),
    (WordClass.LINK, "には では まで [はがをにでのも]"),
)

CHINESE = (
    (WordClass.NAME, "不同 无线 非常 未来 区别 级别 类别 识别 别名"),
    (WordClass.INSTEAD_OF, "而不是 而非 取代 代替"),
    (WordClass.RATHER, "而是 改用 改为 换成"),
    (WordClass.DENY, "不[要得能再可会]? 没有? 沒有? 禁止 放弃 放棄 拒绝 否决 弃用 避免 勿 无需 無需"),
    (WordClass.WITHOUT, "[无無非未]"),
    (WordClass.BECAUSE, "因为 因為 由于 由於"),
    (WordClass.THEREFORE, "所以 因此"),
    (WordClass.DECIDE, "决定 決定 采用 採用 选择 选用 選擇"),
    (WordClass.USE, "使用 用于 用(?!户|戶)"),
    (WordClass.NARRATE, "今天 经过 讨论 尝试 试过 发现 最终"),
    (WordClass.FILLER, "我们 我們 进行 進行 作为 作為 必须 必須 需要 应该 所有 一律 统一 通过 [的了是将把被都也来做]"),
    (WordClass.BREAK, "但是?"),
    (WordClass.AND, "并且?"),
    (WordClass.OR, "或者?"),
    (WordClass.WITH, "以及 [和与與及]"),
    (WordClass.DIRECTION, "[从從到比]"),
    (WordClass.LINK, "[在以为於于对]"),
)

# Matched against a whole word.
KOREAN = (
    (WordClass.RATHER, "대신에? 아니라 아닌 말고"),
    (WordClass.DENY, r"않\w* 안 못\w* 없\w* 금지\w* 말\s?것 마세요 아니\w+ 기각\w* 거부\w* 폐기\w* 제외\w* 포기\w*"),
    (WordClass.THEREFORE, r"때문\w* 그래서 따라서"),
    (WordClass.DECIDE, r"결정\w* 채택\w* 선택\w*"),
    (
        WordClass.FILLER,
        r"사용(?!자)\w* 이용(?!자)\w* 쓴다 쓰기로 쓰지 한다 했다 합니다 함 우리\w? 모든 위해 것\w? 있다 된다",
    ),
    (WordClass.AND, "그리고"),
    (WordClass.OR, "또는"),
    (WordClass.WITH, "및 와 과"),
    (WordClass.LINK, "[은는이가을를에의로도] 으로 에서 에는 으?로는"),
)
KOREAN_ENDINGS = """
    하기로 합니다 됩니다 입니다 했습니다 해야 한다 된다 했다 하다 하지 하고 하며 하는 하여 이다 에서는
    으로는 에서 에는 에게 으로 로는 까지 부터 함 됨 은 는 이 가 을 를 에 의 로 와 과
"""

THAI = (
    (WordClass.INSTEAD_OF, "แทนที่จะ แทน ไม่ใช่"),
    (WordClass.DENY, "ไม่ ห้าม อย่า(?!ง) ยกเลิก เลิก ปฏิเสธ"),
    (WordClass.BECAUSE, "เพราะ เนื่องจาก"),
    (WordClass.DECIDE, "ตัดสินใจ เลือก"),
    (WordClass.FILLER, "ใช้งาน ใช้ เรา จะ ต้อง ควร การ เป็น คือ ไว้ ถูก ครับ ค่ะ"),
    (WordClass.AND, "และ"),
    (WordClass.LINK, "สําหรับ ใน ของ ด้วย เพื่อ ที่ กับ"),
)

# Each line is one meaning; the first word replaces the others.
SYNONYMS = """
    保存 格納 保管 存储 储存 存放
    削除 消去
    以下 以内
    ユーザ 利用者
    最大 上限
"""

# Words that Japanese text writes in either script.
LOAN_WORDS = {
    "データベース": "database",
    "センチ": "cm",
    "センチメートル": "cm",
    "アプリケーション": "app",
    "アプリ": "app",
}

QUESTION_WORDS = """
    なぜ どうして どうやって どんな どの どれ どこ いつ だれ 誰 何故 何 理由 教えて
    为什么 為什麼 什么 怎么 如何 哪里 哪个 我们 放弃 [吗呢的了是]
    ทําไม อะไร อย่างไร เรา
"""
KOREAN_QUESTION_WORDS = r"왜 무엇\w* 뭐\w* 어떻게 언제 어디\w* 누가 어떤 우리\w? \w+(?:나요|습니까|는가|었나|했나)"
